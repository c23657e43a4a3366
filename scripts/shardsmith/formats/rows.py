"""Byte strings, one per record, put together for a whole block at once."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays


class Rows(NamedTuple):
    """Row `i` is `data[offsets[i] : offsets[i + 1]]`. The rows cover all of `data`."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def between(self, start: int, stop: int) -> "Rows":
        offsets = self.offsets[start : stop + 1]
        return Rows(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])


Field = Rows | NDArray[Any] | bytes
"""A part of every row: of any size, the rows of an array, or the same bytes in each."""


def of_column(array: pa.Array) -> Rows:
    """Strings and bytes as they are; numbers, and lists of them, as their little-endian bytes. Mostly no copy."""
    if not pa.types.is_nested(array.type) and not pa.types.is_primitive(array.type):
        return Rows(arrays.content(array), arrays.offsets(array))
    values = arrays.numbers(array)
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return Rows(values.view(np.uint8), arrays.offsets(array) * values.itemsize)
    return Rows(values.view(np.uint8), _even_offsets(len(array), values.nbytes // max(len(array), 1)))


def join(fields: Sequence[Field], count: int) -> Rows:
    """Each row's fields one after the other, in new memory."""
    if not count:
        return Rows(np.empty(0, np.uint8), np.zeros(1, np.int64))
    parts: list[Rows] = []
    for uneven, run in groupby((_as_table(field, count) for field in fields), lambda part: isinstance(part, Rows)):
        group: list[Any] = list(run)
        if uneven:
            parts += group
        elif len(group) == len(fields):
            return _side_by_side(group, count)
        else:
            parts.append(_side_by_side(group, count))
    if len(parts) == 1:
        return Rows(parts[0].data.copy(), parts[0].offsets)
    nothing = _to_arrow(Rows(np.empty(0, np.uint8), np.zeros(2, np.int64)))[0]
    return _compute("binary_join_element_wise", *map(_to_arrow, parts), nothing)


def choose(condition: NDArray[np.bool_], if_true: Rows, if_false: Rows) -> Rows:
    bits = pa.py_buffer(np.packbits(condition, bitorder="little"))
    mask = pa.Array.from_buffers(pa.bool_(), len(condition), [None, bits])
    return _compute("if_else", mask, _to_arrow(if_true), _to_arrow(if_false))


def digits(numbers: NDArray[np.int64], width: int, base: int = 10) -> NDArray[np.uint8]:
    """Each number as a row of ASCII digits, with leading zeros."""
    table = np.empty((len(numbers), width), np.uint8)
    for place in reversed(range(width)):  # NumPy divides far faster by one number than by an array.
        higher = numbers // base
        table[:, place], numbers = numbers - higher * base + ord("0"), higher
    return table


def _even_offsets(count: int, width: int) -> NDArray[np.int64]:
    return np.arange(count + 1, dtype=np.int64) * width


def _as_table(field: Field, count: int) -> Rows | NDArray[np.uint8]:
    """A 2-D array of bytes, where all rows are of one size."""
    if isinstance(field, bytes):
        return np.broadcast_to(np.frombuffer(field, np.uint8), (count, len(field)))
    if isinstance(field, Rows):
        width = int(field.offsets[1])
        even = len(field.data) == count * width and bool((field.sizes == width).all())
        return field.data.reshape(count, width) if even else field
    return np.ascontiguousarray(field).reshape(count, -1).view(np.uint8)


def _side_by_side(tables: list[NDArray[np.uint8]], count: int) -> Rows:
    width = sum(table.shape[1] for table in tables)
    data = arrays.new_bytes(count * width)
    target, start = data.reshape(count, width), 0
    for table in tables:
        if size := table.shape[1]:
            # As one item per row, NumPy copies in a single loop, however narrow the field.
            target[:, start : start + size].view(f"V{size}")[:] = table.view(f"V{size}")
            start += size
    return Rows(data, _even_offsets(count, width))


def _to_arrow(rows: Rows) -> pa.Array:
    buffers = [None, pa.py_buffer(rows.offsets), pa.py_buffer(rows.data)]
    return pa.Array.from_buffers(pa.large_binary(), len(rows.offsets) - 1, buffers)


def _compute(kernel: str, *arguments: Any) -> Rows:
    import pyarrow.compute as pc

    return of_column(pc.call_function(kernel, list(arguments)))
