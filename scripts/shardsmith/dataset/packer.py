"""Turn blocks into the drafts of shards."""

import os
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith import formats
from shardsmith.core import arrays, syncing, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import draft_name, scratch_path
from shardsmith.formats.base import Draft, Format, Options, ShardWriter

_STEP_RECORDS, _STEP_BYTES = 1 << 16, 1 << 22
"""The most that a format encodes at a time, however large the block."""
_FINISHING = 2
"""Full shards that are written out and hashed while the next one fills."""


class DraftShard(NamedTuple):
    drafts: list[Draft]
    records: int
    tokens: int


class Packer:
    """A shard ends at the format's own limit, or before the record that would take it beyond `shard_size`."""

    def __init__(
        self,
        schema: pa.Schema,
        format: str,
        options: Options,
        output: Path,
        shard_size: int | None = None,
        syncs: bool = False,
    ) -> None:
        """With `syncs`, the write-back of each shard starts as soon as it is finished."""
        formats.check(format, schema, options)
        self.schema = types.plain_schema(schema)
        self._name, self._format, self._options = format, formats.load(format), options
        self._counted = types.counted_columns(self.schema)
        self._shard_size = shard_size or 2**62
        self._syncs = syncs
        self._folder = _draft_folder(self._format, output)
        self._writer: ShardWriter | None = None
        self._records = self._tokens = self._size = 0
        self._finisher = ThreadPoolExecutor(_FINISHING)
        self._shards: list[Future[DraftShard]] = []

    def add(self, block: pa.RecordBatch) -> None:
        block = self._checked(block)
        for first in range(0, len(block), _STEP_RECORDS):
            self._add_in_steps(block.slice(first, _STEP_RECORDS))

    def finish(self) -> list[DraftShard]:
        self._end_shard()
        return [shard.result() for shard in self._shards]

    def close(self) -> None:
        """Remove all drafts that have not been moved away."""
        self._finisher.shutdown()
        if self._writer:
            self._writer.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _checked(self, block: pa.RecordBatch) -> pa.RecordBatch:
        if not block.schema.equals(self.schema):
            if sorted(block.schema.names) == sorted(self.schema.names):
                block = block.select(self.schema.names)
            if not types.holds_same(pa.struct(types.plain_schema(block.schema)), pa.struct(self.schema)):
                raise ShardsmithError(
                    f"A block has the columns {types.describe(block.schema)}, but the data set has "
                    f"{types.describe(self.schema)}. Give all records the same columns and types."
                )
            block = block.cast(self.schema)
        if not self._format.holds_nulls(self.schema, self._options):
            for name, column in zip(block.schema.names, block.columns, strict=True):
                if arrays.has_nulls(column):
                    raise ShardsmithError(
                        f"The column {name!r} holds a null, which {self._name} cannot hold. Fill in the nulls, leave "
                        "the column out with `columns:`, or choose parquet or lmdb with `value: msgpack`."
                    )
        return block

    def _add_in_steps(self, block: pa.RecordBatch) -> None:
        offsets, start = arrays.running(arrays.record_sizes(block)), 0
        while start < len(block):
            room = self._shard_size - self._size
            if self._records and offsets[start + 1] - offsets[start] > room:
                self._end_shard()
                continue
            stop = max(start + 1, int(np.searchsorted(offsets, offsets[start] + min(room, _STEP_BYTES), "right")) - 1)
            taken = self._write(block.slice(start, stop - start))
            self._size += int(offsets[start + taken] - offsets[start])
            start += taken
            if start < stop:
                self._end_shard()

    def _write(self, block: pa.RecordBatch) -> int:
        if self._writer is None:
            folder = self._folder / str(len(self._shards))
            folder.mkdir(parents=True)
            self._writer = self._format.writer(self.schema, self._options, folder)
        taken = self._writer.add(block)
        self._records += taken
        self._tokens += sum(arrays.count_items(block[name].slice(0, taken)) for name in self._counted)
        return taken

    def _end_shard(self) -> None:
        if self._writer is None:
            return
        if len(self._shards) >= _FINISHING:
            self._shards[-_FINISHING].result()
        self._shards.append(self._finisher.submit(_finish, self._writer, self._records, self._tokens, self._syncs))
        self._writer, self._records, self._tokens, self._size = None, 0, 0, 0


def _draft_folder(format: Format, output: Path) -> Path:
    """On a cluster, a format that goes back over its file gets the node's own disk."""
    if format.rewrites_drafts and (scratch := os.environ.get("SHARDSMITH_SCRATCH")):
        return Path(scratch, draft_name())
    return scratch_path(output)


def _finish(writer: ShardWriter, records: int, tokens: int, syncs: bool) -> DraftShard:
    with closing(writer):
        drafts = writer.finish()
    for draft in drafts if syncs else ():
        syncing.start(draft.path)
    return DraftShard(drafts, records, tokens)
