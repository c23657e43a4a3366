"""Parquet files of text for nanochat, which validates on the last file of its folder and trains on the others."""

from pathlib import Path

import pyarrow as pa

from shardsmith.core import types
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import parquet
from shardsmith.formats.base import Format, Options
from shardsmith.formats.batches import Batcher

RANKS = 64
"""So many row groups in a row have the same number of documents."""
_DOUBLINGS = 10
"""Row groups grow to 1,024 documents, as in nanochat's own data."""


def check(schema: pa.Schema, options: Options) -> None:
    if schema.names != ["text"] or not types.is_text(schema[0].type):
        raise ShardsmithError(
            f"nanochat holds a single column of strings named `text`, but the records have {types.describe(schema)}. "
            "Set `tokenizer: none` and `columns: [text]`, or `columns: {text: FIELD}` if the field has another name."
        )


class Writer(parquet.Writer):
    """Ranks take the row groups in turn, and one that gets none waits forever. So the first groups are tiny."""

    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        super().__init__(schema, options, folder)
        self._groups = Batcher(parquet.ROW_GROUP_BYTES, self._write)
        self._written = self._waiting = 0

    def add(self, block: pa.RecordBatch) -> int:
        start = 0
        while start < len(block):
            piece = block.slice(start, self._missing())
            start, self._waiting = start + len(piece), self._waiting + len(piece)
            self._groups.add(piece)
            if not self._missing():
                self._groups.flush()
        return len(block)

    def _missing(self) -> int:
        """How many more documents the row group takes."""
        return (1 << min(self._written // RANKS, _DOUBLINGS)) - self._waiting

    def _write(self, group: pa.RecordBatch) -> None:
        self._file.write_batch(group)
        self._written, self._waiting = self._written + 1, self._waiting - len(group)


def _files(split: str) -> list[str]:
    """By name, validation comes after train. Any other split stays out of their folder."""
    return [f"nanochat/{split}.parquet" if split in ("train", "validation") else f"{split}/nanochat.parquet"]


FORMAT = Format(
    files=[],
    check=check,
    writer=Writer,
    reader=parquet.Reader,
    fixed_files=_files,
    unpacks=lambda options: "row group",
)
