"""Parquet files, in row groups small enough to read one for the sake of a single record."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import sha256_of
from shardsmith.formats import values
from shardsmith.formats.base import Cells, Draft, Format, Options, Record, ShardReader, Span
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


class _Group(NamedTuple):
    number: int
    columns: dict[str, pa.Array]
    getters: dict[str, _Getter]

    def record(self, row: int) -> Record:
        return {name: get(row) for name, get in self.getters.items()}

    def span(self, start: int, stop: int) -> Span:
        cells = {name: found for name, array in self.columns.items() if (found := _cells(array[start:stop]))}
        return Span(
            stop - start, lambda row: self.record(start + row), cells if len(cells) == len(self.columns) else None
        )


class Reader(ShardReader):
    """Keeps the row group that was read last."""

    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._file = MappedFile(paths[0])
        with _as_damage():
            self._metadata = pq.read_metadata(pa.BufferReader(self._file.buffer))
        groups = range(self._metadata.num_row_groups)
        self._firsts = [0, *accumulate(self._metadata.row_group(group).num_rows for group in groups)]
        self._last = _Group(-1, {}, {})

    def __getitem__(self, number: int) -> Record:
        group = bisect_right(self._firsts, number) - 1
        return self._group(group).record(number - self._firsts[group])

    def count(self) -> int:
        return int(self._firsts[-1])

    def load(self, start: int, stop: int) -> list[Span]:
        spans = []
        for group in range(bisect_right(self._firsts, start) - 1, bisect_left(self._firsts, stop)):
            first, end = self._firsts[group : group + 2]
            spans.append(self._group(group).span(max(start, first) - first, min(stop, end) - first))
        return spans

    def _group(self, number: int) -> _Group:
        if (group := self._last).number == number:
            return group
        # A ParquetFile cannot be shared among threads, and Arrow's own threads are best not relied on after a fork.
        file = pq.ParquetFile(pa.BufferReader(self._file.buffer), metadata=self._metadata, pre_buffer=False)
        with _as_damage():
            table = file.read_row_group(number, use_threads=False)
        columns = {name: pa.concat_arrays(table.column(name).chunks) for name in table.column_names}
        self._last = group = _Group(number, columns, {name: _getter(array) for name, array in columns.items()})
        return group


@contextmanager
def _as_damage() -> Iterator[None]:
    """Arrow reports bytes that it cannot decode as an error of input and output."""
    try:
        yield
    except OSError as error:
        raise ValueError(str(error)) from error


def _cells(array: pa.Array) -> Cells | None:
    numbers = types.numbers_in(array.type)
    if arrays.has_nulls(array):
        return None
    if numbers is None:
        is_string = types.is_text(array.type) or types.is_bytes(array.type)
        return Cells.of(arrays.content(array), arrays.offsets(array)) if is_string else None
    offsets = arrays.offsets(array) if numbers.shape is None else np.arange(len(array) + 1) * prod(numbers.shape)
    return Cells.of(arrays.numbers(array), offsets)


def _getter(array: pa.Array) -> _Getter:
    numbers = types.numbers_in(array.type)
    if numbers is None or numbers.shape == () or arrays.has_nulls(array):
        restore = values.restorer(array.type)
        return lambda row: restore(arrays.to_python(array[row]))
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
    safe_stem=safe_stem,
    holds_nulls=lambda schema, options: True,
    unpacks=lambda options: "row group",
)
