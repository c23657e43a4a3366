"""Parquet files, in row groups small enough to read one for the sake of a single record."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shardsmith.errors import ShardsmithError
from shardsmith.files import sha256_of
from shardsmith.formats import arrays, types, values
from shardsmith.formats.base import Draft, Format, Options, Record
from shardsmith.formats.disk import map_file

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
    """A row group ends with the record that fills it, wherever the blocks end."""

    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._path = folder / "parquet"
        self._file = pq.ParquetWriter(self._path, schema, compression="snappy", write_statistics=False)
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes = 0

    def add(self, block: pa.RecordBatch) -> int:
        offsets, start = arrays.running(arrays.record_sizes(block)), 0
        while (stop := int(np.searchsorted(offsets, offsets[start] + self._room()))) <= len(block):
            self._waiting.append(block.slice(start, stop - start))
            self._write_row_group()
            start = stop
        if start < len(block):
            self._waiting.append(pa.concat_batches([block.slice(start)]))  # a copy
            self._waiting_bytes += int(offsets[-1] - offsets[start])
        return len(block)

    def _room(self) -> int:
        return ROW_GROUP_BYTES - self._waiting_bytes

    def _write_row_group(self) -> None:
        group = pa.concat_batches(self._waiting)
        self._file.write_batch(group, row_group_size=len(group))
        self._waiting, self._waiting_bytes = [], 0

    def finish(self) -> list[Draft]:
        if self._waiting:
            self._write_row_group()
        self._file.close()
        return [Draft(self._path, self._path.stat().st_size, sha256_of(self._path))]

    def close(self) -> None:
        with suppress(OSError, pa.ArrowException):
            self._file.close()


_Getter = Callable[[int], Any]


class Reader:
    """Keeps the row group that was read last."""

    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._file = map_file(paths[0])
        self._metadata = pq.read_metadata(pa.BufferReader(self._file))
        groups = range(self._metadata.num_row_groups)
        self._firsts = [0, *accumulate(self._metadata.row_group(group).num_rows for group in groups)]
        self._last: tuple[int, dict[str, _Getter]] = (-1, {})

    def __getitem__(self, number: int) -> Record:
        wanted, (group, getters) = bisect_right(self._firsts, number) - 1, self._last
        if group != wanted:
            getters = self._read(wanted)
            self._last = (wanted, getters)
        return {name: get(number - self._firsts[wanted]) for name, get in getters.items()}

    def _read(self, group: int) -> dict[str, _Getter]:
        # A ParquetFile cannot be shared among threads, and Arrow's own threads are best not relied on after a fork.
        file = pq.ParquetFile(pa.BufferReader(self._file), metadata=self._metadata, pre_buffer=False)
        try:
            table = file.read_row_group(group, use_threads=False)
        except OSError as error:
            raise ValueError(str(error)) from error
        return {name: _getter(pa.concat_arrays(table.column(name).chunks)) for name in table.column_names}


def _getter(array: pa.Array) -> _Getter:
    numbers = types.numbers_in(array.type)
    if numbers is None or numbers.shape == () or arrays.has_nulls(array):
        restore = values.restorer(array.type)
        return lambda row: restore(array[row].as_py())
    flat = arrays.numbers(array)
    flat.flags.writeable = False
    if numbers.shape is not None:
        table = flat.reshape(len(array), *numbers.shape)
        return lambda row: table[row]
    offsets = arrays.offsets(array)
    return lambda row: flat[offsets[row] : offsets[row + 1]]


FORMAT = Format(
    files=["parquet/{}.parquet"],
    check=check,
    writer=Writer,
    reader=Reader,
    holds_nulls=lambda schema, options: True,
    unpacks=lambda options: True,
)
