"""Tar files for WebDataset. A value is the member `<key>.<column>.<type>`, and a null has no member.

A column that is named after its type, such as `jpg` or `txt`, is just `<key>.<column>`, as most loaders expect.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import maps, npy, rows, tars, values
from shardsmith.formats.base import Draft, Format, Options, Record, ShardReader, Span
from shardsmith.formats.disk import HashedFile, Spool
from shardsmith.formats.mapped import MappedFile
from shardsmith.formats.names import safe_stem
from shardsmith.formats.rows import Rows

_PREFIX, _DIGITS, _LONGEST_TYPE = 12, 10, 4
"""A key is a prefix that tells shards apart, a hyphen, and the record's number within its shard."""
_KEY = _PREFIX + 1 + _DIGITS
_LONGEST_COLUMN = tars.MAX_NAME - _KEY - 2 - _LONGEST_TYPE
_MEMBERS_AT_A_TIME = 8192
"""Each takes a kilobyte at least, however small its value."""

_SIGNATURES = {
    "jpg": [(0, b"\xff\xd8\xff")],
    "png": [(0, b"\x89PNG\r\n\x1a\n")],
    "gif": [(0, b"GIF8"), (5, b"a")],
    "webp": [(0, b"RIFF"), (8, b"WEBP")],
    "wav": [(0, b"RIFF"), (8, b"WAVE")],
    "flac": [(0, b"fLaC")],
    "ogg": [(0, b"OggS")],
    "mp3": [(0, b"ID3")],
    "mp4": [(4, b"ftypisom")],
}
"""What bytes stand where at the start of a file of each type."""
_SIGNATURE_BYTES = 12

Keys = NDArray[np.uint8]


def _stored_name(column: str) -> str:
    """Each sample gets a new `__key__`, so that of a WebDataset which was read is kept under another name."""
    return "key" if column == "__key__" else column


def _is_named_after_type(name: str, type: pa.DataType) -> bool:
    if types.is_bytes(type):
        return name in (*_SIGNATURES, "jpeg")
    return name == "txt" if types.is_text(type) else name == "cls" and pa.types.is_integer(type)


def _paths(name: str, type: pa.DataType) -> Iterator[str]:
    yield name
    for member in type if pa.types.is_struct(type) else ():
        yield from _paths(f"{name}.{member.name}", member.type)


def check(schema: pa.Schema, options: Options) -> None:
    seen: set[str] = set()
    for column in schema:
        if not maps.can_encode(column.type):
            raise types.cannot_hold("webdataset", column, "strings, bytes, numbers, and lists and structs of them")
        for path in _paths(_stored_name(column.name), column.type):
            if path.lower() in seen:
                problem = "its reader would take it for another column, as it ignores case"
            elif path.startswith("__"):
                problem = "its reader does not decode a name that starts with __"
            elif len(path.encode()) > _LONGEST_COLUMN or not set(path).isdisjoint("/\0"):
                problem = f"a name has at most {_LONGEST_COLUMN} bytes, and no slash"
            else:
                seen.add(path.lower())
                continue
            raise ShardsmithError(f"webdataset cannot name a member {path!r}: {problem}. Rename it with `columns:`.")


def _members(keys: Keys, name: str, array: pa.Array) -> Rows:
    """Each record's members for one column. A struct has members for its fields."""
    if array.null_count:
        return _where(arrays.valid(array), keys, array, lambda keys, array: _members(keys, name, array))
    if not pa.types.is_struct(array.type):
        suffix, contents = _encoded(name, array)
        return _member(keys, name, "" if _is_named_after_type(name, array.type) else suffix, contents)
    fields = [_members(keys, f"{name}.{field.name}", array.field(place)) for place, field in enumerate(array.type)]
    joined = rows.join([*fields, b""], len(keys))
    # Without any member, a struct of nulls would be read as a null.
    if not (is_bare := joined.sizes == 0).any():
        return joined
    whole = _where(is_bare, keys, array, lambda keys, array: _member(keys, name, "mp", [_packed(array)]))
    return rows.join([joined, whole], len(keys))


def _where(chosen: NDArray[np.bool_], keys: Keys, array: pa.Array, encode: Callable[[Keys, pa.Array], Rows]) -> Rows:
    """The records that are not chosen get no bytes."""
    sizes, data = np.zeros(len(chosen), np.int64), np.empty(0, np.uint8)
    if chosen.any():
        encoded = encode(keys[chosen], array.filter(arrays.of_flags(chosen)))
        sizes[chosen], data = encoded.sizes, encoded.data
    return Rows(data, arrays.running(sizes))


def _member(keys: Keys, name: str, suffix: str | NDArray[np.bytes_], contents: list[Rows]) -> Rows:
    suffixes = np.full(len(keys), suffix, f"S{_LONGEST_TYPE}")
    stem = f".{name}." if len(suffix) else f".{name}"
    names = rows.join([keys, stem.encode(), suffixes], len(keys)).data.reshape(len(keys), -1)
    return tars.members(names, [*contents], sum((part.sizes for part in contents), np.zeros(len(keys), np.int64)))


def _encoded(name: str, array: pa.Array) -> tuple[str | NDArray[np.bytes_], list[Rows]]:
    """The type by which WebDataset decodes each value, and the parts of its content."""
    if types.is_text(array.type):
        return "txt", [rows.of_column(array)]
    if types.is_bytes(array.type):
        content = rows.of_column(array)
        return _file_types(content), [content]
    if pa.types.is_integer(array.type):
        return "cls", [rows.of_column(array.cast(pa.large_string()))]
    if (numbers := types.numbers_in(array.type)) is None:
        return "mp", [_packed(array)]
    if arrays.has_nulls(array):
        raise ShardsmithError(
            f"The column {name!r} holds a null among its numbers, which webdataset cannot hold. Fill in the nulls, "
            "leave the column out with `columns:`, or choose parquet or lmdb with `value: msgpack`."
        )
    headers = _list_headers(array, numbers.dtype) if numbers.shape is None else npy.header(numbers.dtype, numbers.shape)
    return "npy", [rows.join([headers], len(array)), rows.of_column(array)]


def _packed(array: pa.Array) -> Rows:
    return maps.encode_values(array, maps.MSGPACK)


def _list_headers(array: pa.Array, dtype: np.dtype[Any]) -> NDArray[np.uint8]:
    """The lengths are padded with spaces, so that the headers differ in nothing else."""
    template, lengths = npy.header(dtype, f"({' ' * _DIGITS},)"), np.diff(arrays.offsets(array))
    digits = rows.digits(lengths, _DIGITS)
    digits[:, :-1][lengths[:, None] < 10 ** np.arange(_DIGITS - 1, 0, -1)] = ord(" ")
    headers, start = np.tile(np.frombuffer(template, np.uint8), (len(array), 1)), template.rindex(b"(") + 1
    headers[:, start : start + _DIGITS] = digits
    return headers


def _file_types(content: Rows) -> NDArray[np.bytes_]:
    found = np.full(len(content.sizes), "bin", f"S{_LONGEST_TYPE}")
    long = np.flatnonzero(content.sizes >= _SIGNATURE_BYTES)
    heads = content.data[content.offsets[long, None] + np.arange(_SIGNATURE_BYTES)]
    for suffix, marks in _SIGNATURES.items():
        matches = [(heads[:, at : at + len(mark)] == np.frombuffer(mark, np.uint8)).all(1) for at, mark in marks]
        found[long[np.all(matches, 0)]] = suffix
    return found


def _records(block: pa.RecordBatch, prefix: bytes, first: int) -> Rows:
    numbers = rows.digits(np.arange(first, first + len(block)), _DIGITS)
    keys = rows.join([prefix + b"-", numbers], len(block)).data.reshape(len(block), _KEY)
    columns = [_members(keys, _stored_name(name), block[name]) for name in block.schema.names]
    records = columns[0] if len(columns) == 1 else rows.join(columns, len(block))
    if not records.sizes.all():
        raise ShardsmithError(
            "A record holds a null in every column, so webdataset has no member for it. "
            "Drop such records with `where`, or choose another format."
        )
    return records


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._folder, self._file, self._spool = folder, HashedFile(folder / "tar"), Spool(folder)
        self._step = max(1, _MEMBERS_AT_A_TIME // sum(len([*_paths(field.name, field.type)]) for field in schema))
        self._prefix, self._count = b"", 0

    def add(self, block: pa.RecordBatch) -> int:
        # The shard's name depends on its bytes, so the keys are told from other shards' by the first record.
        self._prefix = (
            self._prefix or hashlib.sha256(_records(block[:1], bytes(_PREFIX), 0).data.data).hexdigest().encode()
        )
        for start in range(0, len(block), self._step):
            records = _records(block.slice(start, self._step), self._prefix[:_PREFIX], self._count + start)
            self._spool.add("ends", records.offsets[1:] + self._file.size)
            self._file.write(records.data)
        self._count += len(block)
        return len(block)

    def finish(self) -> list[Draft]:
        self._file.write(tars.END)
        return [self._file.finish(), npy.write_offsets(self._folder, self._count, self._spool.drain("ends"))]

    def close(self) -> None:
        self._file.close()
        self._spool.close()


_Members = dict[str, memoryview]
"""Of one record, by column."""


def _decoder(name: str, type: pa.DataType) -> Callable[[_Members], Any]:
    if not pa.types.is_struct(type):
        decode = _value_decoder(type)
        return lambda members: decode(members[name]) if name in members else None
    fields = {field.name: _decoder(f"{name}.{field.name}", field.type) for field in type}

    def decode_struct(members: _Members) -> Any:
        value = {field: decode(members) for field, decode in fields.items()}
        return value if name in members or any(item is not None for item in value.values()) else None

    return decode_struct


def _value_decoder(type: pa.DataType) -> Callable[[memoryview], Any]:
    if types.is_text(type):
        return partial(str, encoding="utf-8")
    if types.is_bytes(type):
        return bytes
    if pa.types.is_integer(type):
        return int
    if numbers := types.numbers_in(type):
        return partial(_decode_numbers, numbers)
    import msgpack

    restore = values.restorer(type)
    return lambda content: restore(msgpack.unpackb(content))


def _decode_numbers(numbers: types.Numbers, content: memoryview) -> Any:
    start = len(npy.MAGIC) + 2
    found = np.frombuffer(content[start + int.from_bytes(content[start - 2 : start], "little") :], numbers.dtype)
    return found if numbers.shape is None else found.reshape(numbers.shape) if numbers.shape else found.item()


class Reader(ShardReader):
    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._file, self._offsets = MappedFile(paths[0]), npy.read_offsets(paths[1])
        self._decoders = {column.name: _decoder(_stored_name(column.name), column.type) for column in schema}
        if self._offsets[-1] + len(tars.END) != len(self._file.view):
            raise ValueError("the offsets do not end where the members do")

    def __getitem__(self, number: int) -> Record:
        content = self._file.record(*self._offsets[number : number + 2].tolist())
        members = {name[_KEY + 1 :].rsplit(".", 1)[0]: value for name, value in tars.read(content)}
        return {name: decode(members) for name, decode in self._decoders.items()}

    def count(self) -> int:
        return len(self._offsets) - 1

    def load(self, start: int, stop: int) -> list[Span]:
        self._file.fetch(self._offsets.item(start), self._offsets.item(stop))
        return [Span(stop - start, lambda number: self[start + number], None)]


FORMAT = Format(
    files=["webdataset/{}.tar", "webdataset-offsets/{}.npy"],
    check=check,
    writer=Writer,
    reader=Reader,
    safe_stem=safe_stem,
    holds_nulls=lambda schema, options: True,
)
