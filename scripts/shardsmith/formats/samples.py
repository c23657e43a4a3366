"""The layout that MDS shards and litdata chunks share.

A file is a count, an offset per sample and one for the end, a preamble, and the samples. A sample is the sizes of some
or all of its fields, followed by the fields. Counts, offsets and sizes have 32 bits.
"""

import struct
from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import rows
from shardsmith.formats.base import Cells, Draft, Options, Record, ShardReader, Span
from shardsmith.formats.disk import Spool, write_draft
from shardsmith.formats.mapped import MappedFile
from shardsmith.storage.receipts import Shard

MAX_BYTES = 2**32 - 1
COMPRESSIONS = [None, "zstd"]

_MISFIT = "the fields of a sample do not add up to its size"


class Column(NamedTuple):
    """How a column is stored in each sample."""

    name: str
    type: pa.DataType
    encoding: str
    """What the format's own reader calls this way of storing it."""
    has_size: bool = True
    """Whether the start of the sample gives the field's size."""
    stored_as: str | None = None
    """For a single number: another dtype than its own."""
    header: bytes = b""
    has_length: bool = False
    """Whether the list's length follows `header`."""


def check(format: str, schema: pa.Schema) -> None:
    for column in schema:
        numbers = types.numbers_in(column.type)
        is_string = types.is_text(column.type) or types.is_bytes(column.type)
        if not is_string and (numbers is None or 0 in (numbers.shape or ())):
            raise types.cannot_hold(format, column, "strings, bytes, numbers, lists of numbers and fixed-size arrays")


def fixed_size(column: Column) -> int | None:
    """The size of the field, where that is the same in every sample."""
    numbers = types.numbers_in(column.type)
    if numbers is None or numbers.shape is None:
        return None
    return len(column.header) + prod(numbers.shape) * np.dtype(column.stored_as or numbers.dtype).itemsize


class Writer:
    def __init__(self, format: str, columns: Sequence[Column], preamble: bytes, options: Options, folder: Path) -> None:
        self._format, self._columns, self._preamble, self._folder = format, columns, preamble, folder
        self._spool, self._compresses = Spool(folder), options.get("compression")
        self._count = 0

    def add(self, block: pa.RecordBatch) -> int:
        samples = self._encode(block)
        written = self._spool.sizes["samples"]
        room = MAX_BYTES - self._samples_start() - written
        taken = len(block)
        if len(samples.data) + 4 * taken > room:
            taken = int(np.count_nonzero(samples.offsets[1:] + 4 * np.arange(1, taken + 1) <= room))
        if not taken and not self._count:
            raise ShardsmithError(
                f"{self._format} cannot hold a record of {samples.offsets[1]:,} bytes: a shard has at most "
                f"{MAX_BYTES:,}. Split the record, or choose another format."
            )
        self._spool.add("samples", samples.data[: samples.offsets[taken]])
        self._spool.add("ends", (samples.offsets[1 : taken + 1] + written).astype("<u4"))
        self._count += taken
        return taken

    def _encode(self, block: pa.RecordBatch) -> rows.Rows:
        sizes: list[rows.Field] = []
        fields: list[rows.Field] = []
        for column in self._columns:
            array = block.column(column.name)
            values = self._values(column, array)
            if column.has_size:
                sizes.append((values.sizes + (len(column.header) + 4 * column.has_length)).astype("<u4"))
            if column.header:
                fields.append(column.header)
            if column.has_length:
                fields.append(np.diff(arrays.offsets(array)).astype("<u4"))
            fields.append(values)
        return rows.join(sizes + fields, len(block))

    def _values(self, column: Column, array: pa.Array) -> rows.Rows:
        if column.stored_as is None:
            return rows.of_column(array)
        numbers = arrays.numbers(array)
        types.require_fit(self._format, column.name, numbers, np.dtype(column.stored_as))
        return rows.join([numbers.astype(column.stored_as, copy=False)], len(array))

    def _samples_start(self) -> int:
        return 4 + 4 * (self._count + 1) + len(self._preamble)

    def finish(self) -> list[Draft]:
        start = self._samples_start()
        ends = (chunk.view("<u4") + np.uint32(start) for chunk in self._spool.drain("ends"))
        head = [struct.pack("<II", self._count, start)]
        path, sections = self._folder / "samples", (head, ends, [self._preamble], self._spool.drain("samples"))
        if self._compresses:
            from shardsmith.formats import zstd

            return [zstd.write_draft(path, start + self._spool.sizes["samples"], *sections)]
        return [write_draft(path, *sections)]

    def close(self) -> None:
        self._spool.close()


class _Field:
    """Reads one column's field."""

    def __init__(self, column: Column) -> None:
        self.name, self.has_size, self.size = column.name, column.has_size, fixed_size(column)
        self.skip = len(column.header) + 4 * column.has_length
        self.numbers, self.stored_as = types.numbers_in(column.type), column.stored_as
        self._is_text = types.is_text(column.type)

    def read(self, content: memoryview) -> Any:
        if self.numbers is None:
            return str(content, "utf-8") if self._is_text else bytes(content)
        dtype, shape = self.numbers
        values = np.frombuffer(content[self.skip :], self.stored_as or dtype)
        return values if shape is None else values.reshape(shape) if shape else values.item()


def unpacks(options: Options) -> Literal["shard"] | None:
    return "shard" if options.get("compression") else None


def unpacked_bytes(shard: Shard) -> int:
    return int(shard["details"].get("unpacked_bytes") or shard["files"][0]["bytes"])


def _opened(path: Path, options: Options) -> MappedFile:
    if options.get("compression"):
        from shardsmith.formats.zstd import UnpackedFile

        return UnpackedFile(path, MAX_BYTES)
    return MappedFile(path)


class Reader(ShardReader):
    def __init__(self, path: Path, columns: Sequence[Column], schema: pa.Schema, options: Options) -> None:
        self._file, self._names = _opened(path, options), schema.names
        self._fields = [_Field(column) for column in columns]
        self._sizes = struct.Struct(f"<{sum(column.has_size for column in columns)}I")
        self._varying = [field for field in self._fields if field.size is None]
        self._fixed_bytes = self._sizes.size + sum(field.size or 0 for field in self._fields)

    def __getitem__(self, number: int) -> Record:
        first, last = struct.unpack_from("<II", self._file.view, 4 + 4 * number)
        sample = self._file.record(first, last)
        sizes, start, end = iter(self._sizes.unpack_from(sample)), self._sizes.size, last - first
        record = dict.fromkeys(self._names)
        for field in self._fields:
            stop = start + next(sizes) if field.has_size else end if field.size is None else start + field.size
            record[field.name] = field.read(sample[start:stop])
            start = stop
        if start != end:
            raise ValueError(_MISFIT)
        return record

    def count(self) -> int:
        return int(struct.unpack_from("<I", self._file.view)[0])

    def load(self, start: int, stop: int) -> list[Span]:
        bounds = self._bounds(start, stop)
        self._file.fetch(bounds.item(0), bounds.item(-1))
        cells, size_positions, starts = {}, bounds[:-1], bounds[:-1] + self._sizes.size
        for field in self._fields:
            if field.size is not None:
                stops = starts + field.size
            elif len(self._varying) == 1:
                stops = starts + np.diff(bounds) - self._fixed_bytes
            else:
                stops = starts + arrays.gather(self._file.array, size_positions, "<u4")
            cells[field.name] = Cells(self._file.view, starts + field.skip, stops, field.stored_as)
            starts, size_positions = stops, size_positions + 4 * field.has_size
        if (starts != bounds[1:]).any():
            raise ValueError(_MISFIT)
        return self._span(start, stop, cells)

    def ids(self, column: str) -> NDArray[Any] | None:
        field = self._fields[0]
        if len(self._fields) > 1 or field.has_size or field.skip or field.numbers is None:
            return None
        return np.frombuffer(self._file.view[self._bounds(0, 0).item() :], field.numbers.dtype)

    def lengths(self, column: str, start: int, stop: int) -> NDArray[np.int64] | None:
        if [field.name for field in self._varying] != [column] or (numbers := self._varying[0].numbers) is None:
            return None
        sizes: NDArray[np.int64] = np.diff(self._bounds(start, stop)) - self._fixed_bytes - self._varying[0].skip
        return sizes // numbers.dtype.itemsize

    def _bounds(self, start: int, stop: int) -> NDArray[np.int64]:
        return np.frombuffer(self._file.view, "<u4", stop - start + 1, 4 + 4 * start).astype(np.int64)
