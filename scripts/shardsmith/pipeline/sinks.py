"""Where a task's blocks go. Cheap to import."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from shardsmith.core.column_names import TEXT
from shardsmith.core.files import whole
from shardsmith.pipeline.tasks import Flow, Sink, Written, blocks_file

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.core.ragged import Ragged
    from shardsmith.pipeline.context import JobContext
    from shardsmith.pipeline.loaders import ReadCached
    from shardsmith.tokenizers.training import Recipe


@dataclass(frozen=True)
class CacheBlocks(Sink):
    """Keeps the blocks of a costly stage, for `ReadCached`."""

    as_npz: bool = field(default=False, compare=False)
    """Whether to keep the ids as the npz shard that they will become. The blocks are the same either way."""

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.pipeline import cached_blocks

        (flow,) = flows
        return cached_blocks.write(flow.blocks(), flow.schema, stem, job, self.as_npz)


@dataclass(frozen=True)
class CountWords(Sink):
    """Counts the words of all texts, to train a tokenizer."""

    key: dict[str, Any]
    """All that the counts depend on in the recipe. Another vocabulary size has the same key, and reuses them."""
    by_line: bool
    held_out_share: float
    recipe: Recipe = field(compare=False)

    @staticmethod
    def file(stem: str) -> str:
        return f"{stem}.counts"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.tokenizers import training

        (flow,) = flows
        with job.draft(self.file(stem)) as draft:
            training.count(self._texts(flow), self.recipe, draft)
        return Written([self.file(stem)])

    def _texts(self, flow: Flow) -> Iterator[Ragged]:
        from shardsmith.core import blocks
        from shardsmith.core.ragged import Ragged

        for block in flow.blocks():
            if self.held_out_share:
                from shardsmith.corpus import digests

                draws = digests.draws(digests.of_records(block))
                block = blocks.where(block, ~digests.is_held_out(draws, self.held_out_share))
            for name in blocks.named(block.schema, TEXT):
                texts = Ragged.from_arrow(block[name])
                yield texts.lines()[0] if self.by_line else texts


@dataclass(frozen=True)
class HashRecords(Sink):
    """For `dedup` and `validation`."""

    @staticmethod
    def marks_file(stem: str) -> str:
        return f"{stem}.npy"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.corpus import dedup

        (flow,), files = flows, [blocks_file(stem), self.marks_file(stem)]
        with job.draft(files[0]) as hashes, job.draft(files[1]) as marks:
            dedup.hash_part(flow.blocks(), hashes, marks)
        return Written(files)


@dataclass(frozen=True)
class GatherNeeds(Sink):
    """Notes what a part's conversations need of the columns of messages."""

    has_variables: bool
    """Whether the config gives all of them template variables."""

    @staticmethod
    def file(stem: str) -> str:
        return f"{stem}.txt"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        import numpy as np

        from shardsmith.core import arrays
        from shardsmith.stages.tuning import NEEDS
        from shardsmith.stages.tuning.messages import Needs

        (flow,), needs = flows, int(Needs.VARIABLES) * self.has_variables
        for block in flow.blocks():
            needs |= int(np.bitwise_or.reduce(arrays.numbers(block[NEEDS])))
        with job.draft(self.file(stem)) as draft:
            draft.write_text(str(needs))
        return Written([self.file(stem)])


@dataclass(frozen=True)
class Scatter(Sink):
    """The first pass of the shuffle. `ReadShuffled` is the second."""

    seed: int

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.corpus import shuffle

        (flow,) = flows
        with job.draft(blocks_file(stem)) as draft:
            shuffle.scatter(flow.blocks(), flow.schema, self.seed, draft)
        return Written([blocks_file(stem)])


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

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.core import blocks, schemas
        from shardsmith.dataset import shards

        schema = blocks.subschema(flows[0].schema, blocks.visible(flows[0].schema))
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
    from shardsmith.stages import origins

    context = flow.context
    with whole(context.cache / context.file("origins"), context.output) as draft:
        yield from origins.set_aside(flow.blocks(), flow.schema, draft)
    context.metrics.origins_file = context.file("origins")
