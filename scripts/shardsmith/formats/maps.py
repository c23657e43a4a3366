"""Records as msgpack or pickle maps of plain Python types, encoded a column at a time.

Both notations let a value be wider than it needs to be, so all values of a column get the same kind of header.
The libraries take one record at a time, as Python objects.
"""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.formats import rows
from shardsmith.formats.rows import Field, Rows


class Notation(NamedTuple):
    document: tuple[bytes, bytes]
    null: bytes
    false_true: bytes
    number: Callable[[NDArray[Any]], list[Field]]
    text: bytes
    binary: bytes
    size: str
    """The dtype of the size that follows `text` or `binary`."""
    key: Callable[[bytes], bytes]
    around_list: Callable[[NDArray[np.int64]], tuple[list[Field], bytes]]
    around_map: Callable[[int], tuple[bytes, bytes]]


def _msgpack_number(values: NDArray[Any]) -> list[Field]:
    kind, size = values.dtype.kind, values.itemsize
    if kind == "f":
        return [b"\xcb", values.astype(">f8")] if size == 8 else [b"\xca", values.astype(">f4")]
    marker = (0xCC if kind == "u" else 0xD0) + size.bit_length() - 1
    return [bytes([marker]), values.astype(f">{kind}{size}")]


def _pickle_number(values: NDArray[Any]) -> list[Field]:
    if values.dtype.kind == "f":
        return [b"G", values.astype(">f8")]
    if np.can_cast(values.dtype, np.uint16):
        return [b"M", values.astype("<u2")]
    if np.can_cast(values.dtype, np.int32):
        return [b"J", values.astype("<i4")]
    if np.can_cast(values.dtype, np.int64):
        return [b"\x8a\x08", values.astype("<i8")]
    return [b"\x8a\x09", values, b"\0"]


MSGPACK = Notation(
    document=(b"", b""),
    null=b"\xc0",
    false_true=b"\xc2\xc3",
    number=_msgpack_number,
    text=b"\xdb",
    binary=b"\xc6",
    size=">u4",
    key=lambda name: (bytes([0xA0 + len(name)]) if len(name) < 32 else struct.pack(">BI", 0xDB, len(name))) + name,
    around_list=lambda counts: ([b"\xdd", counts.astype(">u4")], b""),
    around_map=lambda count: (bytes([0x80 + count]) if count < 16 else struct.pack(">BI", 0xDF, count), b""),
)

PICKLE = Notation(
    document=(b"\x80\x03", b"."),
    null=b"N",
    false_true=b"\x89\x88",
    number=_pickle_number,
    text=b"X",
    binary=b"B",
    size="<u4",
    key=lambda name: b"X" + struct.pack("<I", len(name)) + name,
    around_list=lambda counts: ([b"]("], b"e"),
    around_map=lambda count: (b"}(", b"u"),
)


def can_encode(type: pa.DataType) -> bool:
    if types.is_list(type):
        return can_encode(type.value_type)
    if pa.types.is_struct(type):
        return all(can_encode(member.type) for member in type)
    return types.is_number(type) or types.is_text(type) or types.is_bytes(type) or pa.types.is_null(type)


def encode(block: pa.RecordBatch, notation: Notation) -> Rows:
    start, end = notation.document
    return rows.join([start, *_map(block.schema.names, block.columns, notation), end], len(block))


def encode_values(array: pa.Array, notation: Notation) -> Rows:
    start, end = notation.document
    return rows.join([start, *_value(array, notation), end], len(array))


def _map(names: list[str], columns: list[pa.Array], notation: Notation) -> list[Field]:
    start, end = notation.around_map(len(names))
    fields: list[Field] = [start]
    for name, column in zip(names, columns, strict=True):
        fields += [notation.key(name.encode()), *_value(column, notation)]
    return [*fields, end]


def _value(array: pa.Array, notation: Notation) -> list[Field]:
    if array.null_count == len(array):
        return [notation.null]
    fields = _present_value(array, notation)
    if not array.null_count:
        return fields
    return [rows.choose(arrays.valid(array), rows.join(fields, len(array)), rows.join([notation.null], len(array)))]


def _present_value(array: pa.Array, notation: Notation) -> list[Field]:
    type = array.type
    if pa.types.is_boolean(type):
        return [np.frombuffer(notation.false_true, np.uint8)[arrays.numbers(array).view(np.uint8)]]
    if types.is_number(type):
        return notation.number(arrays.numbers(array))
    if pa.types.is_struct(type):
        return _map([member.name for member in type], [array.field(i) for i in range(type.num_fields)], notation)
    if types.is_list(type):
        items, offsets = arrays.items(array), arrays.offsets(array)
        encoded = rows.join(_value(items, notation), len(items))
        start, end = notation.around_list(np.diff(offsets))
        return [*start, Rows(encoded.data, encoded.offsets[offsets]), end]
    content = rows.of_column(array)
    return [notation.text if types.is_text(type) else notation.binary, content.sizes.astype(notation.size), content]
