"""Parquet files, in row groups small enough to read one for the sake of a single record."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from shardsmith.core import types
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import sha256_of
from shardsmith.formats.base import Draft, Format, Options
from shardsmith.formats.batches import Batch, Batcher, BatchReader, as_damage, as_typed
from shardsmith.formats.mapped import MappedFile
from shardsmith.formats.names import safe_stem

ROW_GROUP_BYTES = 4_000_000


def check(schema: pa.Schema, options: Options) -> None:
    for column in schema:
        try:
            pq.ParquetWriter(pa.BufferOutputStream(), pa.schema([column])).close()
        except pa.ArrowException:
            raise ShardsmithError(
                f"parquet cannot hold the column {column.name!r} ({column.type}). Leave it out with `columns:`."
            ) from None


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._path = folder / "parquet"
        self._file = pq.ParquetWriter(
            self._path, types.with_json_types(schema), compression="snappy", write_statistics=False
        )
        self._groups = Batcher(ROW_GROUP_BYTES, partial(_write_row_group, self._file))

    def add(self, block: pa.RecordBatch) -> int:
        self._groups.add(block)
        return len(block)

    def finish(self) -> list[Draft]:
        self._groups.flush()
        self._file.close()
        return [Draft(self._path, self._path.stat().st_size, sha256_of(self._path))]

    def close(self) -> None:
        with suppress(OSError, pa.ArrowException):
            self._file.close()


def _write_row_group(file: pq.ParquetWriter, group: pa.RecordBatch) -> None:
    file.write_batch(as_typed(group, file.schema), row_group_size=len(group))


class Reader(BatchReader):
    """Keeps the row group that was read last."""

    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._file = MappedFile(paths[0])
        with as_damage():
            self._metadata = pq.read_metadata(pa.BufferReader(self._file.buffer))
        groups = range(self._metadata.num_row_groups)
        super().__init__(self._metadata.row_group(group).num_rows for group in groups)
        self._last = -1, Batch({}, {})

    def _batch(self, number: int) -> Batch:
        last, group = self._last
        if last == number:
            return group
        # A ParquetFile cannot be shared among threads, and Arrow's own threads are best not relied on after a fork.
        file = pq.ParquetFile(pa.BufferReader(self._file.buffer), metadata=self._metadata, pre_buffer=False)
        with as_damage():
            table = file.read_row_group(number, use_threads=False)
        table = as_typed(table, types.plain_schema(table.schema))
        group = Batch.of({name: pa.concat_arrays(table.column(name).chunks) for name in table.column_names})
        self._last = number, group
        return group


FORMAT = Format(
    files=["parquet/{}.parquet"],
    check=check,
    writer=Writer,
    reader=Reader,
    safe_stem=safe_stem,
    holds_nulls=lambda schema, options: True,
    unpacks=lambda options: "row group",
)
