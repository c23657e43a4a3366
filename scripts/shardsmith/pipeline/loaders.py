"""Where a task's blocks come from: the input, another task, or the shuffle. Cheap to import."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.pipeline.specs import Part, ShardRange
from shardsmith.pipeline.tasks import Loader, Result, result_file

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.stages.context import Context


@dataclass(frozen=True)
class ReadPart(Loader):
    part: Part

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.pipeline import part_reader

        return part_reader.schema_of(self.part)

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.pipeline import part_reader

        return part_reader.read(self.part, context)


@dataclass(frozen=True)
class ReadShard(Loader):
    part: ShardRange

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.pipeline import part_reader, shard_reader

        return part_reader.with_origin(shard_reader.opened(self.part, context).schema)

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.pipeline import shard_reader

        return shard_reader.read(self.part, context)


@dataclass(frozen=True)
class ReadCached(Loader):
    """The blocks that a task has written with `CacheBlocks`. Its metrics carry on."""

    stem: str

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.pipeline import cached_blocks

        return cached_blocks.schema_of(context.cache, self.result(context).written)

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.pipeline import cached_blocks, part_reader

        result = self.result(context)
        (context.metrics,) = result.metrics
        context.locate = part_reader.saved_locator(context)
        return cached_blocks.read(context.cache, result.written)

    def result(self, context: Context) -> Result:
        result: Result = serial.loads((context.cache / result_file(self.stem)).read_bytes())
        return result


@dataclass(frozen=True)
class ReadShuffled(Loader):
    """One range of the random keys, from all the files that `Scatter` has written for a split."""

    listing: str
    bucket: int
    buckets: int

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.corpus import shuffle

        return shuffle.gathered_schema(self._paths(context)[0])

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.corpus import shuffle

        return shuffle.gather(self._paths(context), self.bucket, self.buckets)

    def _paths(self, context: Context) -> list[Path]:
        return [context.cache / name for name in json.loads((context.cache / self.listing).read_bytes())]
