"""Caches a part's ids, but of the records that are known to be dropped only the start. Cheap to import.

Those records stay in the blocks, so that they are counted where they would be without this, and the report and
`inspect` can show how they begin. The verdicts are no part of the task's id: its result serves for as long as all the
records that it has shortened are still dropped.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shardsmith.core.column_names import TEXT
from shardsmith.core.files import write_whole
from shardsmith.engine.loaders import CacheBlocks
from shardsmith.engine.stage import Stage
from shardsmith.engine.tasks import Flow, Written
from shardsmith.engine.verdicts import Pass

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext

_SUFFIX = ".shortened"
"""Of the file with the origins of the records that were shortened."""


@dataclass(frozen=True)
class ShortenDropped(Stage):
    """Cuts the texts of the records that these passes drop down to an excerpt."""

    passes: list[Pass]

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.core.blocks import named, origins, with_column
        from shardsmith.engine import excerpts

        is_dropped = _dropped_by(self.passes, context)
        for block in blocks:
            mask = is_dropped.take(origins(block), mode="clip")
            for name in named(block.schema, TEXT) if mask.any() else ():
                texts, rows = excerpts.shortened(block[name], mask)
                context.shortened.append(origins(block)[rows])
                block = with_column(block, name, texts)
            yield block


@dataclass(frozen=True)
class CacheIds(CacheBlocks):
    passes: list[Pass] = field(default_factory=list, compare=False)
    """Those of the task's `ShortenDropped`, if it has one."""

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from xxhash import xxh3_64_hexdigest

        written = super().write(flows, stem, job)
        if content := b"".join(origins.astype("<u4").tobytes() for origins in flows[0].context.shortened):
            # A receipt knows a file only by its name and size, and must not vouch for a result that lacks other ids.
            written.files.append(f"{stem}.{xxh3_64_hexdigest(content)}{_SUFFIX}")
            write_whole(job.path(written.files[-1]), content, job.output)
        return written

    def is_served_by(self, written: Written, job: JobContext) -> bool:
        if not (name := written.files[-1]).endswith(_SUFFIX):
            return True
        import numpy as np

        from shardsmith.engine.context import Context

        job.checksums.require_inputs_of([name, self.passes])
        is_dropped = _dropped_by(self.passes, Context(job.output, job.cache.root, job.id, job.say))
        return bool(is_dropped.take(np.fromfile(job.path(name), "<u4"), mode="clip").all())


def _dropped_by(passes: Sequence[Pass], context: Context) -> NDArray[np.bool_]:
    """Return by origin whether a pass drops the record. The last entry is False, and stands for all later origins."""
    import numpy as np

    tables = [one.verdicts(context).uses for one in passes]
    is_dropped = np.zeros(max(map(len, tables), default=0) + 1, np.bool_)
    for uses in tables:
        is_dropped[: len(uses)] |= uses == 0
    return is_dropped
