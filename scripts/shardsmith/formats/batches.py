"""What Parquet and Arrow files share: their records lie in batches, which are written and read as a whole."""

from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, types
from shardsmith.formats import values
from shardsmith.formats.base import Cells, Record, ShardReader, Span


class Batcher:
    """Passes records to `write` in batches of `size` bytes. Each ends with the record that fills it."""

    def __init__(self, size: int, write: Callable[[pa.RecordBatch], None]) -> None:
        self._size, self._write = size, write
        self._waiting: list[pa.RecordBatch] = []
        self._room = size

    def add(self, block: pa.RecordBatch) -> None:
        offsets, start = arrays.running(arrays.record_sizes(block)), 0
        while (stop := int(np.searchsorted(offsets, offsets[start] + self._room))) <= len(block):
            self._waiting.append(block.slice(start, stop - start))
            self.flush()
            start = stop
        if start < len(block):
            self._waiting.append(pa.concat_batches([block.slice(start)]))  # a copy
            self._room -= int(offsets[-1] - offsets[start])

    def flush(self) -> None:
        if self._waiting:
            self._write(pa.concat_batches(self._waiting))
        self._waiting, self._room = [], self._size


_Getter = Callable[[int], Any]


class Batch(NamedTuple):
    columns: dict[str, pa.Array]
    getters: dict[str, _Getter]

    @classmethod
    def of(cls, columns: dict[str, pa.Array]) -> "Batch":
        return cls(columns, {name: _getter(array) for name, array in columns.items()})

    def record(self, row: int) -> Record:
        return {name: get(row) for name, get in self.getters.items()}

    def span(self, start: int, stop: int) -> Span:
        cells = {name: found for name, array in self.columns.items() if (found := _cells(array[start:stop]))}
        return Span(
            stop - start, lambda row: self.record(start + row), cells if len(cells) == len(self.columns) else None
        )


class BatchReader(ShardReader):
    def __init__(self, records: Iterable[int]) -> None:
        """Is given the number of records in each batch."""
        self._firsts = [0, *accumulate(records)]

    @abstractmethod
    def _batch(self, number: int) -> Batch: ...

    def __getitem__(self, number: int) -> Record:
        batch = bisect_right(self._firsts, number) - 1
        return self._batch(batch).record(number - self._firsts[batch])

    def count(self) -> int:
        return int(self._firsts[-1])

    def load(self, start: int, stop: int) -> list[Span]:
        return [self._batch(number).span(rows.start, rows.stop) for number, rows in self._rows_of(start, stop)]

    def blocks(self, start: int, stop: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        for number, rows in self._rows_of(start, stop):
            columns = self._batch(number).columns
            yield pa.RecordBatch.from_arrays([columns[name][rows] for name in schema.names], schema=schema)

    def _rows_of(self, start: int, stop: int) -> Iterator[tuple[int, slice]]:
        """Yield the number of each batch that has some of these records, and their rows in it."""
        for number in self._batches_of(start, stop):
            first, end = self._firsts[number : number + 2]
            yield number, slice(max(start, first) - first, min(stop, end) - first)

    def _batches_of(self, start: int, stop: int) -> range:
        return range(bisect_right(self._firsts, start) - 1, bisect_left(self._firsts, stop))


@contextmanager
def as_damage() -> Iterator[None]:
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


def as_typed(records: pa.RecordBatch | pa.Table, schema: pa.Schema) -> Any:
    """Cast between strings and the JSON type. Most records need no cast, and are spared its slow import."""
    return records if records.schema.equals(schema) else records.cast(schema)
