"""Records that have been read from disk in stretches, handed out in any order."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise, repeat
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.dataset.reading.shards import SIGNS_OF_DAMAGE, Shards
from shardsmith.formats.base import Cells, Record, Span

if TYPE_CHECKING:
    from shardsmith.dataset.reading._pieces import Pieces

Batch = dict[str, Any]
"""By column: an array with a row per record for numbers and fixed-size arrays, otherwise a list."""
Places = NDArray[np.int64]

_READERS = 4
_BLOCK_BYTES = 1 << 19
"""Decoded at a time: little enough to be still in the processor's cache when it is used."""

_Result = TypeVar("_Result")
_Run = tuple[int, int, int]


class Buffer:
    """Holds the records with these `numbers`, which ascend. A record's place is its position among them."""

    def __init__(self, shards: Shards, numbers: NDArray[np.int64]) -> None:
        self._shards, self._numbers, self._names = shards, numbers, shards.schema.names
        runs = _runs(shards, numbers)
        self._spans = _load(shards, runs)
        counts = np.array([span.records for span in self._spans])
        self._firsts, self._span_of = arrays.running(counts), np.repeat(np.arange(len(counts)), counts)
        cells = [span.cells for span in self._spans if span.cells]
        self._columns = None
        if len(cells) == len(self._spans):
            self._columns = [_Column(column.type, [own[column.name] for own in cells]) for column in shards.schema]
        size = sum((stop - start) * shards.weight(shard) / shards.rows[shard]["records"] for shard, start, stop in runs)
        self._block = max(1, int(len(numbers) * _BLOCK_BYTES / size))

    def blocks(self, places: Places) -> Iterator[list[Record]]:
        """The records, a few at a time."""
        for start in range(0, len(places), self._block):
            yield self._naming_damage(self._records, places[start : start + self._block])

    def batch(self, places: Places) -> Batch:
        return self._naming_damage(self._batch, places)

    def _records(self, places: Places) -> list[Record]:
        spans = self._span_of[places]
        if self._columns is None:
            rows = places - self._firsts[spans]
            pairs = zip(spans.tolist(), rows.tolist(), strict=True)
            return [writable(self._spans[span].record(row)) for span, row in pairs]
        columns = [column.take(spans, places) for column in self._columns]
        columns = [values.tolist() if getattr(values, "ndim", 0) == 1 else values for values in columns]
        if len(columns) == 1:
            name = self._names[0]
            return [{name: value} for value in columns[0]]
        return list(map(dict, map(zip, repeat(self._names), zip(*columns, strict=True))))

    def _batch(self, places: Places) -> Batch:
        if self._columns is None:
            records = self._records(places)
            return {
                column.name: _stacked(column.type, [record[column.name] for record in records])
                for column in self._shards.schema
            }
        spans = self._span_of[places]
        return {name: column.take(spans, places) for name, column in zip(self._names, self._columns, strict=True)}

    def _naming_damage(self, decode: Callable[[Places], _Result], places: Places) -> _Result:
        try:
            return decode(places)
        except SIGNS_OF_DAMAGE:
            for number in self._numbers[places].tolist():
                self._shards.record(number)
            raise


class _Column:
    def __init__(self, type: pa.DataType, parts: list[Cells]) -> None:
        self._numbers, self._is_text, self._stored_as = types.numbers_in(type), types.is_text(type), parts[0].stored_as
        self._data = [part.data for part in parts]
        self._pieces = _compiled_pieces(self._data) if self._numbers else None
        self._starts = np.concatenate([part.starts for part in parts])
        self._stops = np.concatenate([part.stops for part in parts])

    def take(self, spans: Places, places: Places) -> Any:
        """The values as in a batch. They are copies: aligned, writable and independent of the files."""
        starts, stops = self._starts[places], self._stops[places]
        if self._numbers is None:
            cells = self._cells(spans, starts, stops)
            return list(map(str, cells, repeat("utf-8")) if self._is_text else map(memoryview.tobytes, cells))
        dtype, shape = self._numbers
        if self._pieces:
            joined = self._pieces.join(spans, starts, stops)
        else:
            joined = bytearray().join(self._cells(spans, starts, stops))
        values = np.frombuffer(joined, self._stored_as or dtype).astype(dtype, copy=False)
        if shape is not None:
            return values.reshape(len(places), *shape)
        return [
            values[start:stop] for start, stop in pairwise((arrays.running(stops - starts) // dtype.itemsize).tolist())
        ]

    def _cells(self, spans: Places, starts: Places, stops: Places) -> list[memoryview]:
        data, ranges = self._data, zip(spans.tolist(), starts.tolist(), stops.tolist(), strict=True)
        return [data[span][start:stop] for span, start, stop in ranges]


def _compiled_pieces(data: list[memoryview]) -> "Pieces | None":
    try:
        from shardsmith.dataset.reading._pieces import Pieces
    except ImportError:
        return None
    return Pieces(data)


def in_order(shards: Shards) -> Iterator[Record]:
    for shard, first in enumerate(shards.firsts[:-1]):
        for start, stop in shards.stretches(shard):
            for block in Buffer(shards, np.arange(first + start, first + stop)).blocks(np.arange(stop - start)):
                yield from block


def writable(record: Record) -> Record:
    """The record with copies of the arrays that are views of a file."""
    return {
        name: value.copy() if isinstance(value, np.ndarray) and not value.flags.writeable else value
        for name, value in record.items()
    }


def _stacked(type: pa.DataType, values: list[Any]) -> Any:
    numbers = types.numbers_in(type)
    if numbers and numbers.shape is not None and not any(value is None or isinstance(value, list) for value in values):
        return np.array(values, numbers.dtype)
    return values


def _runs(shards: Shards, numbers: NDArray[np.int64]) -> list[_Run]:
    """Consecutive records within one shard: the shard, and where they start and stop in it."""
    shard_of = np.searchsorted(shards.firsts, numbers, "right") - 1
    cuts = np.flatnonzero((np.diff(numbers) != 1) | (np.diff(shard_of) != 0)) + 1
    runs = []
    for first, end in pairwise([0, *cuts.tolist(), len(numbers)]):
        shard = shard_of.item(first)
        start = numbers.item(first) - shards.firsts[shard]
        runs.append((shard, start, start + end - first))
    return runs


def _load(shards: Shards, runs: list[_Run]) -> list[Span]:
    def load(task: list[_Run]) -> list[Span]:
        return [span for run in task for span in shards.load(*run)]

    # Where runs share what is unpacked, one thread reads them all.
    tasks = [list(own) for _, own in groupby(runs, itemgetter(0) if shards.unpacks else None)]
    if len(tasks) == 1:
        return load(tasks[0])
    with ThreadPoolExecutor(_READERS, "shardsmith-read") as readers:
        return [span for spans in readers.map(load, tasks) for span in spans]
