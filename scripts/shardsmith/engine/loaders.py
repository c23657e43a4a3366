"""Where a task's blocks come from: the input, or another task that has cached them. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.engine.specs import PartSpec, ShardRange
from shardsmith.engine.tasks import Flow, Loader, Result, Sink, Written, result_file

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext


@dataclass(frozen=True)
class ReadPart(Loader):
    part: PartSpec

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.engine import part_reader

        return part_reader.schema_of(self.part)

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.engine import part_reader

        return part_reader.read(self.part, context)


@dataclass(frozen=True)
class ReadShard(Loader):
    part: ShardRange
    columns: list[str] | None = None
    """The columns to read, or None for all."""

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.engine import part_reader, shard_reader

        return part_reader.with_origin(shard_reader.schema_of(self.part, self.columns, context))

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.engine import shard_reader

        return shard_reader.read(self.part, self.columns, context)


@dataclass(frozen=True)
class ReadCached(Loader):
    """The blocks that a task has written with `CacheBlocks`. Its metrics carry on."""

    stem: str

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.engine import cached_blocks

        return cached_blocks.schema_of(context.cache, self.result(context).written)

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.engine import cached_blocks, part_reader

        result = self.result(context)
        (context.metrics,) = result.metrics
        context.locate = part_reader.saved_locator(context)
        return cached_blocks.read(context.cache, result.written)

    def result(self, context: Context) -> Result:
        result: Result = serial.loads((context.cache / result_file(self.stem)).read_bytes())
        return result


@dataclass(frozen=True)
class CacheBlocks(Sink):
    """Keeps the blocks of a costly stage, for `ReadCached`."""

    as_npz: bool = field(default=False, compare=False)
    """Whether to keep the ids as the npz shard that they will become. The blocks are the same either way."""

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.engine import cached_blocks

        (flow,) = flows
        return cached_blocks.write(flow.blocks(), flow.schema, stem, job, self.as_npz)
