"""Writes a task's blocks as shards. Cheap to import."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from shardsmith.core.files import whole
from shardsmith.engine.tasks import Flow, Sink, Written

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.job_context import JobContext
    from shardsmith.engine.loaders import ReadCached


@dataclass(frozen=True)
class WriteShards(Sink):
    format: str
    options: dict[str, Any]
    split: str
    name: str | None
    """Starts the shards' names. None for the one file of a format that merges the split."""
    identity: str | None
    """Tells these shards from others of the same name and content."""
    unchanged: ReadCached | None = field(default=None, compare=False)
    """Set if the records are just the ids that this loader gives, and the format is plain npz."""
    features: dict[str, Any] = field(default_factory=dict)

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.core import blocks, features, schemas
        from shardsmith.dataset import shards

        schema = features.noting(blocks.subschema(flows[0].schema, blocks.visible(flows[0].schema)), self.features)
        records = (block for flow in flows for block in _without_origins(flow))
        place = self.format, self.options, job.cache.storage, self.split
        if self.name is None or self.identity is None:
            packed = shards.pack_merged(records, schema, *place)
        elif self.unchanged and (cached := self.unchanged.result(flows[0].context).written.npz):
            deque(records, maxlen=0)  # The stages gather their metrics, and the origins are set aside.
            packed = [
                shards.link(cached, job.cache.root, "npz", job.cache.storage, self.split, self.name, self.identity)
            ]
        else:
            packed = shards.pack(records, schema, *place, self.name, self.identity)
        return Written(shards=packed, schema=schemas.encode(schema))


def _without_origins(flow: Flow) -> Iterator[pa.RecordBatch]:
    from shardsmith.engine import origins

    context = flow.context
    with whole(context.cache / context.file("origins"), context.output) as draft:
        yield from origins.set_aside(flow.blocks(), flow.schema, draft)
    context.metrics.origins_file = context.file("origins")
