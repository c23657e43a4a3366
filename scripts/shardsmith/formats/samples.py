"""The layout that MDS shards and litdata chunks share.

A file is a count, an offset per sample and one for the end, a preamble, and the samples. A sample is the sizes of some
or all of its fields, followed by the fields. Counts, offsets and sizes have 32 bits.
"""

import struct
from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.errors import ShardsmithError
from shardsmith.formats import arrays, rows, types
from shardsmith.formats.base import Draft, Record
from shardsmith.formats.disk import Spool, map_file, write_draft

MAX_BYTES = 2**32 - 1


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
    def __init__(self, format: str, columns: Sequence[Column], preamble: bytes, folder: Path) -> None:
        self._format, self._columns, self._preamble, self._folder = format, columns, preamble, folder
        self._spool = Spool(folder)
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
        return [write_draft(self._folder / "samples", head, ends, [self._preamble], self._spool.drain("samples"))]

    def close(self) -> None:
        self._spool.close()


class _Field:
    """Reads one column's field."""

    def __init__(self, column: Column) -> None:
        self.name, self.has_size, self.size = column.name, column.has_size, fixed_size(column)
        self._skip = len(column.header) + 4 * column.has_length
        self._numbers, self._stored_as = types.numbers_in(column.type), column.stored_as
        self._is_text = types.is_text(column.type)

    def read(self, content: memoryview) -> Any:
        if self._numbers is None:
            return str(content, "utf-8") if self._is_text else bytes(content)
        dtype, shape = self._numbers
        values = np.frombuffer(content[self._skip :], self._stored_as or dtype)
        return values if shape is None else values.reshape(shape) if shape else values.item()


class Reader:
    def __init__(self, path: Path, columns: Sequence[Column], schema: pa.Schema) -> None:
        self._file, self._names = memoryview(map_file(path)), schema.names
        self._fields = [_Field(column) for column in columns]
        self._sizes = struct.Struct(f"<{sum(column.has_size for column in columns)}I")

    def __getitem__(self, number: int) -> Record:
        start, end = struct.unpack_from("<II", self._file, 4 + 4 * number)
        sizes = iter(self._sizes.unpack_from(self._file, start))
        start += self._sizes.size
        record = dict.fromkeys(self._names)
        for field in self._fields:
            stop = start + next(sizes) if field.has_size else end if field.size is None else start + field.size
            record[field.name] = field.read(self._file[start:stop])
            start = stop
        if start != end:
            raise ValueError("the fields of a sample do not add up to its size")
        return record
