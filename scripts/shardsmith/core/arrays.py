"""NumPy's view of Arrow arrays, sliced or not. It goes through the buffers, since `to_numpy` imports pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import types

_LONG_STRING = 256
"""In bytes. Arrow takes shorter strings faster than a copy of each does."""


def _bits(buffer: pa.Buffer, start: int, count: int) -> NDArray[np.bool_]:
    packed = np.frombuffer(buffer, np.uint8)[start // 8 : (start + count + 7) // 8]
    return np.unpackbits(packed, bitorder="little")[start % 8 :][:count].view(bool)


def valid(array: pa.Array) -> NDArray[np.bool_]:
    if array.null_count in (0, len(array)):
        return np.full(len(array), not array.null_count)
    return _bits(array.buffers()[0], array.offset, len(array))


def offsets(array: pa.Array) -> NDArray[np.int64]:
    """Where each list, string or bytes value starts, from 0, and where the last one ends."""
    if pa.types.is_fixed_size_list(array.type):
        return np.arange(len(array) + 1, dtype=np.int64) * int(array.type.list_size)
    stored = _stored_offsets(array)
    return stored.astype(np.int64, copy=False) - int(stored[0])


def _stored_offsets(array: pa.Array) -> NDArray[Any]:
    if not len(array):
        return np.zeros(1, np.int64)
    large = pa.types.is_large_list(array.type) or array.type in (pa.large_string(), pa.large_binary())
    width = 8 if large else 4
    return np.frombuffer(array.buffers()[1], f"<i{width}", len(array) + 1, array.offset * width)


def items(array: pa.Array) -> pa.Array:
    """The items of all lists, end to end, as `offsets` counts them."""
    if pa.types.is_fixed_size_list(array.type):
        return array.values.slice(array.offset * array.type.list_size, len(array) * array.type.list_size)
    stored = _stored_offsets(array)
    return array.values.slice(int(stored[0]), int(stored[-1] - stored[0]))


def content(array: pa.Array) -> NDArray[np.uint8]:
    """The bytes of all strings or bytes values, end to end, as `offsets` counts them."""
    stored = _stored_offsets(array)
    return np.frombuffer(array.buffers()[2] or b"", np.uint8)[stored[0] : stored[-1]]


def numbers(array: pa.Array) -> NDArray[Any]:
    """All numbers, in one dimension, however deep in lists they lie. In the place of a null stands anything."""
    if types.is_list(array.type):
        return numbers(items(array))
    dtype = types.dtype_of(array.type)
    if not len(array):
        return np.empty(0, dtype)
    if dtype.kind == "b":
        return _bits(array.buffers()[1], array.offset, len(array))
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def of_numbers(values: NDArray[Any]) -> pa.Array:
    """Of one dimension, contiguous and in the machine's byte order. They are not copied."""
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def of_flags(mask: NDArray[np.bool_]) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, pa.py_buffer(np.packbits(mask, bitorder="little"))])


def of_lists(items: pa.Array, offsets: NDArray[np.int64]) -> pa.Array:
    return pa.Array.from_buffers(
        pa.large_list(items.type), len(offsets) - 1, [None, pa.py_buffer(offsets)], children=[items]
    )


def has_nulls(array: pa.Array) -> bool:
    """Looks into lists, but not into structs."""
    return bool(array.null_count) or (types.is_list(array.type) and has_nulls(items(array)))


def count_items(array: pa.Array) -> int:
    return int(np.diff(offsets(array))[valid(array)].sum()) if array.null_count else len(items(array))


def take(array: pa.Array, rows: pa.Array) -> pa.Array:
    """Arrow copies a list item by item, and a bytes value at once. So lists of integers are taken as bytes."""
    type = array.type
    if types.is_text(type) or types.is_bytes(type):
        return _take_strings(array, rows)
    is_ragged = pa.types.is_large_list(type) or pa.types.is_list(type)
    if not (is_ragged and pa.types.is_integer(type.value_type) and len(rows)) or has_nulls(array):
        return array.take(rows)
    values = numbers(array)
    buffers = [None, pa.py_buffer(offsets(array) * values.itemsize), pa.py_buffer(values)]
    taken = _take_strings(pa.Array.from_buffers(pa.large_binary(), len(array), buffers), rows)
    bounds = (offsets(taken) // values.itemsize).astype(_stored_offsets(array).dtype)
    children = [of_numbers(content(taken).view(values.dtype))]
    return pa.Array.from_buffers(type, len(rows), [None, pa.py_buffer(bounds)], children=children)


def _take_strings(array: pa.Array, rows: pa.Array) -> pa.Array:
    """Arrow guesses the room from the mean size, and copies all once more if that was too little."""
    is_large = array.type in (pa.large_string(), pa.large_binary())
    if not is_large or array.null_count or rows.null_count or len(source := content(array)) < _LONG_STRING * len(array):
        return array.take(rows)
    bounds, chosen = offsets(array), numbers(rows)
    places = running(sizes := np.diff(bounds)[chosen])
    copy_runs(source, bounds[chosen], sizes, taken := new_bytes(places[-1]), places[:-1])
    return pa.Array.from_buffers(array.type, len(rows), [None, pa.py_buffer(places), pa.py_buffer(taken)])


def running(sizes: NDArray[Any]) -> NDArray[np.int64]:
    """The offsets of things of these sizes."""
    result = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=result[1:])
    return result


def gather(content: NDArray[np.uint8], positions: NDArray[np.int64], dtype: str) -> NDArray[Any]:
    """The values that start at these bytes, aligned or not."""
    at_every_byte = np.ndarray(len(content) - np.dtype(dtype).itemsize + 1, dtype, content, strides=(1,))
    values: NDArray[Any] = at_every_byte[positions]
    return values


def new_bytes(size: int) -> NDArray[np.uint8]:
    """Of any content. Arrow's pool hands out memory again, where NumPy would have the kernel clear new pages."""
    return np.frombuffer(pa.allocate_buffer(size), np.uint8)


def joined_bytes(parts: Sequence[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    return np.concatenate(parts, out=new_bytes(sum(map(len, parts))))


def copy_runs(
    source: NDArray[np.uint8],
    starts: NDArray[np.int64],
    sizes: NDArray[np.int64],
    target: NDArray[np.uint8],
    places: NDArray[np.int64],
) -> None:
    """For each run, copy `size` bytes from its start in `source` to its place in `target`. All are contiguous."""
    try:
        from shardsmith.core._runs import copy_runs as compiled
    except ImportError:  # installed without a compiler
        read, written = source.data, target.data
        for start, size, place in zip(starts.tolist(), sizes.tolist(), places.tolist(), strict=True):
            written[place : place + size] = read[start : start + size]
    else:
        compiled(source, starts, sizes, target, places)


def record_sizes(block: pa.RecordBatch) -> NDArray[np.int64]:
    """About how many bytes each record takes. It depends on the values alone, so cuts made by it are repeatable."""
    return sum(map(_sizes, block.columns), np.zeros(len(block), np.int64))


def _sizes(array: pa.Array) -> NDArray[np.int64]:
    type, length_field = array.type, 4
    if types.is_text(type) or types.is_bytes(type):
        sizes = np.diff(offsets(array)) + length_field
    elif types.is_list(type):
        bounds = offsets(array)
        if types.is_number(type.value_type):
            sizes = np.diff(bounds) * types.dtype_of(type.value_type).itemsize
        else:
            sizes = np.diff(running(_sizes(items(array)))[bounds])
        sizes += 0 if pa.types.is_fixed_size_list(type) else length_field
    elif pa.types.is_struct(type):
        sizes = sum((_sizes(array.field(i)) for i in range(type.num_fields)), np.zeros(len(array), np.int64))
    else:
        sizes = np.full(len(array), types.dtype_of(type).itemsize if types.is_number(type) else 8, np.int64)
    return np.where(valid(array), sizes, 1) if array.null_count else sizes


def to_python(value: pa.Scalar) -> Any:
    """As `as_py`, except that a time beyond Python's own, such as one past the year 9999, is given as NumPy's."""
    try:
        return value.as_py()
    except (OverflowError, ValueError):
        kind = value.type
        if pa.types.is_struct(kind):
            return {field.name: to_python(value[number]) for number, field in enumerate(kind)}
        if pa.types.is_nested(kind):
            items = list(map(to_python, value.values))
            return [tuple(item.values()) for item in items] if pa.types.is_map(kind) else items
        if pa.types.is_duration(kind):
            return np.timedelta64(value.value, kind.unit)
        if not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
            raise
        return np.datetime64(value.value, getattr(kind, "unit", "D" if kind == pa.date32() else "ms"))
