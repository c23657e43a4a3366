"""Turns a block of records into JSON Lines and back, a column at a time."""

import binascii
import json
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json as pj
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.sources.arrays import array_of
from shardsmith.sources.kinds.json import json_strings

_STRING = pa.large_string()
_ESCAPES = [json.dumps(chr(code))[1:-1].encode() for code in range(128)]
_ESCAPE_SIZES = np.array(list(map(len, _ESCAPES)), np.int64)
_ESCAPE_BYTES, _ESCAPE_STARTS = np.frombuffer(b"".join(_ESCAPES), np.uint8), arrays.running(_ESCAPE_SIZES)
_as_json = json.JSONEncoder(ensure_ascii=False).encode

_Pieces = list[str | pa.Array]
"""Joined row by row, they give the JSON of each value. A string is the same in every row."""


def can_hold(type: pa.DataType) -> bool:
    if pa.types.is_struct(type):
        return len(set(type.names)) == type.num_fields and all(can_hold(member.type) for member in type)
    if types.is_list(type):
        return can_hold(type.value_type)
    tests = types.is_number, types.is_text, types.is_bytes, pa.types.is_null, pa.types.is_duration, _is_spelt
    return any(test(type) for test in tests)


def _is_spelt(type: pa.DataType) -> bool:
    """Return whether the type's values are written as strings, in Arrow's spelling."""
    tests = pa.types.is_decimal, pa.types.is_date, pa.types.is_time, pa.types.is_timestamp
    return any(test(type) for test in tests)


def encode(block: pa.RecordBatch) -> NDArray[np.uint8]:
    """Return a line for each record. A column that holds JSON is written as that JSON, and left out where null."""
    embedded = _embedded(block.schema)
    pieces: _Pieces = []
    for name, column in zip(block.schema.names, block.columns, strict=True):
        key = f"{',' if pieces else '{'}{_as_json(name)}:"
        if name in embedded and column.null_count and pieces:
            pieces.append(_or_else(column, [key, *_values(column, name, True)], ""))
        else:
            pieces += key, *_values(column, name, name in embedded)
    return arrays.content(_joined([*pieces, "}\n"], len(block)))


def _embedded(schema: pa.Schema) -> set[str]:
    """Return the columns whose strings are JSON. A transform may have given such a column another type."""
    found = {name: schema.field(name).type for name in types.embedded_json(schema)}
    return {name for name, type in found.items() if types.is_text(type.value_type if types.is_list(type) else type)}


def _on_one_line(array: pa.Array, column: str) -> pa.Array:
    """A transform may have edited the JSON, and a fault in it would spoil the whole line."""
    try:
        deque(map(json.loads, array.drop_null().to_pylist()), maxlen=0)
    except ValueError as error:
        raise ShardsmithError(
            f"The column {column!r} is declared to hold JSON, and one of its values is none ({error}). "
            "Correct the step that changes it, or give the changed column another name."
        ) from None
    return pc.replace_substring_regex(array.cast(_STRING), r"[\r\n]", " ")


def _values(array: pa.Array, column: str, is_json: bool) -> _Pieces:
    type = array.type
    pieces: _Pieces
    if array.null_count == len(array):
        return ["null"]
    if pa.types.is_struct(type):
        pieces = ["{"]
        for place, member in enumerate(array.flatten()):
            pieces += f"{',' * bool(place)}{_as_json(type[place].name)}:", *_values(member, column, is_json)
        pieces.append("}")
    elif types.is_list(type):
        items = arrays.items(array)
        lists = arrays.of_lists(_joined(_values(items, column, is_json), len(items)), arrays.offsets(array))
        pieces = ["[", pc.binary_join(lists, _scalar(",")), "]"]
    elif types.is_text(type):
        pieces = [_on_one_line(array, column)] if is_json else ['"', _escaped(array), '"']
    elif types.is_bytes(type):
        encoded = map(partial(binascii.b2a_base64, newline=False), _without_nulls(array).to_pylist())
        pieces = ['"', array_of(list(encoded), pa.large_binary()).view(_STRING), '"']
    elif pa.types.is_floating(type):
        pieces = [_floats(array)]
    elif _is_spelt(type):
        pieces = ['"', _spelt(array, column), '"']
    else:
        pieces = [(array.view(pa.int64()) if pa.types.is_duration(type) else array).cast(_STRING)]
    return [_or_else(array, pieces, "null")] if array.null_count else pieces


def _or_else(array: pa.Array, pieces: _Pieces, for_null: str) -> pa.Array:
    return pc.if_else(array.is_valid(), _joined(pieces, len(array)), _scalar(for_null))


def _without_nulls(array: pa.Array) -> pa.Array:
    return pc.coalesce(array, array_of([""], array.type)[0])


def _scalar(text: str) -> pa.Scalar:
    return array_of([text], _STRING)[0]


def _joined(pieces: _Pieces, count: int) -> pa.Array:
    merged: list[Any] = []
    for is_constant, group in groupby(pieces, lambda piece: isinstance(piece, str)):
        alike = list(group)
        merged += [_scalar("".join(alike))] if is_constant else alike
    if len(merged) > 1:
        return pc.binary_join_element_wise(*merged, _scalar(""))
    return merged[0] if isinstance(merged[0], pa.Array) else pa.repeat(merged[0], count)


def _escaped(strings: pa.Array) -> pa.Array:
    """Return the strings with quotes, backslashes and control characters escaped. A null becomes any string."""
    content, offsets = arrays.content(strings), arrays.offsets(strings)
    found = np.flatnonzero((content < ord(" ")) | (content == ord('"')) | (content == ord("\\")))
    codes = content[found]
    sizes = _ESCAPE_SIZES[codes]
    shifts, starts = arrays.running(sizes - 1), np.append(0, found + 1)
    escaped = arrays.new_bytes(len(content) + int(shifts[-1]))
    arrays.copy_runs(content, starts, np.append(found, len(content)) - starts, escaped, starts + shifts)
    arrays.copy_runs(_ESCAPE_BYTES, _ESCAPE_STARTS[codes], sizes, escaped, found + shifts[:-1])
    buffers = [None, pa.py_buffer(offsets + shifts[found.searchsorted(offsets)]), pa.py_buffer(escaped)]
    return pa.Array.from_buffers(_STRING, len(strings), buffers)


def _floats(array: pa.Array) -> pa.Array:
    """Return the shortest digits that give each value as a double. JSON has no NaN or infinity, so those are null."""
    with np.errstate(invalid="ignore"):
        doubles = arrays.numbers(array).astype(np.float64)
    digits = arrays.of_numbers(doubles).cast(_STRING)
    # Without its point, a whole number would make readers take the column for one of integers.
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(digits, "-"))
    digits = pc.if_else(is_whole, _joined([digits, ".0"], len(array)), digits)
    return pc.if_else(arrays.of_flags(np.isfinite(doubles)), digits, _scalar("null"))


def _spelt(array: pa.Array, column: str) -> pa.Array:
    """Return decimals, dates and times as strings. A time that has a zone is given in UTC."""
    type, has_zone = array.type, bool(getattr(array.type, "tz", None))
    try:
        spelt = (array.view(pa.timestamp(type.unit)) if has_zone else array).cast(_STRING)
        if pa.types.is_timestamp(type):
            spelt = _joined([pc.replace_substring(spelt, " ", "T"), "Z" * has_zone], len(array))
        _restored(spelt, type)
    except pa.ArrowInvalid:
        raise ShardsmithError(
            f"The column {column!r} holds a date or a time that jsonl cannot hold, such as one past the year 9999. "
            "Leave it out with `columns:`, or choose the format parquet."
        ) from None
    return spelt


def decode(lines: bytes | memoryview, schema: pa.Schema) -> pa.RecordBatch:
    """Return the schema's columns of lines that `encode` has made. Raises ValueError."""
    embedded = _embedded(schema)
    typed = [field for field in schema if field.name not in embedded]
    columns = dict(zip((field.name for field in typed), _parsed(lines, typed), strict=True)) if typed else {}
    if embedded:  # Arrow's parser cannot give a value as the JSON that it is.
        records = list(map(json.loads, bytes(lines).splitlines()))
        for name in embedded:
            type = schema.field(name).type
            spell: Callable[[Any], Any] = (lambda items: list(map(_as_json, items))) if type.num_fields else _as_json
            values = [None if (value := record.get(name)) is None else spell(value) for record in records]
            columns[name] = array_of(values, type)
    return pa.RecordBatch.from_arrays([columns[name] for name in schema.names], schema=schema)


def _parsed(lines: bytes | memoryview, fields: Sequence[pa.Field]) -> list[pa.Array]:
    """Strings alone are taken by the scanner that reads JSON input, which is much faster than Arrow's parser."""
    names = [field.name for field in fields]
    wanted = [(field.name, field.type) for field in fields]
    if not any("." in name for name in names) and (scanned := json_strings.parse([lines], wanted, ())):
        return scanned.arrays
    schema = pa.schema([(field.name, _parsed_type(field.type)) for field in fields])
    options = pj.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    table = pj.read_json(pa.BufferReader(pa.py_buffer(lines)), pj.ReadOptions(False, len(lines) + 1), options)
    return [_restored(table[field.name].chunk(0), field.type) for field in fields]


def _parsed_type(type: pa.DataType) -> pa.DataType:
    """Return the type in which Arrow's parser gives the values of this one."""
    if pa.types.is_struct(type):
        return pa.struct([(member.name, _parsed_type(member.type)) for member in type])
    if types.is_list(type):
        return pa.list_(_parsed_type(type.value_type))
    if pa.types.is_floating(type):
        return pa.float64()
    if pa.types.is_duration(type) or pa.types.is_null(type):
        return pa.int64()
    return _STRING if types.is_bytes(type) or _is_spelt(type) else type


def _restored(array: pa.Array, type: pa.DataType) -> pa.Array:
    if array.type == type:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), type)
    mask = array.is_null() if array.null_count else None
    if pa.types.is_struct(type):
        members = [_restored(values, member.type) for values, member in zip(array.flatten(), type, strict=True)]
        return pa.StructArray.from_arrays(members, fields=list(type), mask=mask)
    if types.is_list(type):
        items, offsets = _restored(arrays.items(array), type.value_type), arrays.of_numbers(arrays.offsets(array))
        lists = pa.LargeListArray.from_arrays(offsets, items, mask=mask)
        if mask is None or not pa.types.is_fixed_size_list(type):
            return lists.cast(type)
        # A null list of a fixed size takes up places too.
        places = arrays.of_numbers(arrays.running(arrays.valid(array))[:-1])
        return lists.drop_null().cast(type).take(pc.if_else(mask, pa.nulls(1, places.type)[0], places))
    if types.is_bytes(type):
        decoded = array_of(list(map(binascii.a2b_base64, _without_nulls(array).to_pylist())), type)
        return decoded if mask is None else pc.if_else(mask, pa.nulls(1, type)[0], decoded)
    if pa.types.is_time(type):
        return _joined(["1970-01-01T", array], len(array)).cast(pa.timestamp(type.unit)).cast(type)
    return array.cast(type)
