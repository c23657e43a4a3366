"""Parses single records with `json`. This decides what is valid, and reads the chunks that Arrow's parser refuses."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import types

from shardsmith.core.column_names import FIELD_NAMES
from shardsmith.sources import columns, nested
from shardsmith.sources.base import Reading
from shardsmith.sources.faults import RecordError, as_yaml, misfit, no_such_field, not_a_string, undecodable
from shardsmith.sources.kinds.json import json_shapes

_DECODER = json.JSONDecoder(strict=False)  # a raw tab or NUL within a string is kept
_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")
_NAMES = {bool: "a boolean", int: "a number", float: "a number", str: "a string", list: "an array", dict: "an object"}
_NAMES[bytes] = "binary"
_GAP = re.compile("[ \\t\\r\\n\ufeff]+")
_ONE_PER_LINE = "Correct it so that it is one JSON object"
_REJECTED = b"\xffrejected: "
"""Starts the line that stands for a bad record in a converted file. No UTF-8 has its first byte."""
DEEPEST = 32
"""The most levels of arrays and objects in a record that is kept."""


def parse(line: bytes, reading: Reading) -> list[dict[str, Any]]:
    """Return the objects on a line: none if it is blank, and several where `cat` has joined two lines."""
    records: list[Any] = []
    try:
        text = line.decode()
        position = len(text) if text.removeprefix("\ufeff").isspace() else _after_gap(text, 0)
        while position < len(text):
            if records and text[position] != "{":
                raise json.JSONDecodeError("Extra data", text, position)
            record, position = _DECODER.raw_decode(text, position)
            records.append(record)
            position = _after_gap(text, position)
    except UnicodeDecodeError:
        if line.startswith(_REJECTED):
            raise RecordError(*line.removeprefix(_REJECTED).decode(errors="replace").partition("\t")[::2]) from None
        raise undecodable(reading) from None
    except json.JSONDecodeError as error:
        raise RecordError(
            f"broken JSON ({error.msg.removesuffix(' at')} at column {error.colno})", _ONE_PER_LINE
        ) from None
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise RecordError(f"broken JSON ({error})", _ONE_PER_LINE) from None
    if records and not isinstance(records[0], dict):
        raise RecordError(f"it is {_NAMES.get(type(records[0]), 'null')}, not an object", _ONE_PER_LINE)
    return records


def rejection_line(error: RecordError) -> bytes:
    """Return a line for which `parse` raises this error. It keeps the record's place when the file is cut."""
    problem, cure = (" ".join(str(text).split()) for text in (error.problem, error.cure))
    return _REJECTED + f"{problem}\t{cure}\n".encode(errors="backslashreplace")


def _after_gap(text: str, position: int) -> int:
    return match.end() if (match := _GAP.match(text, position)) else position


def lookup(record: dict[str, Any], path: str, reading: Reading) -> Any:
    """Return the value at a dotted path; a path through a null gives null. Failing that, try the path as one key."""
    value: Any = record
    for key in path.split("."):
        if not isinstance(value, dict) or key not in value:
            if path not in record and path not in (reading.optional or ()):
                raise _missing(record, path, reading)
            return record.get(path)
        if (value := value[key]) is None:
            return record.get(path)
    return value


def paths_of(record: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in record.items():
        yield prefix + _repaired(key)
        if isinstance(value, dict) and prefix.count(".") < DEEPEST:
            yield from paths_of(value, f"{prefix}{_repaired(key)}.")


def text_of(record: dict[str, Any], reading: Reading) -> tuple[bytes, bool]:
    """Return the text, empty if null, and whether it had to be repaired."""
    assert reading.text is not None
    value = lookup(record, reading.text, reading)
    if value is not None and not isinstance(value, str):
        error = not_a_string(reading.text, _NAMES[type(value)], paths_of(record), reading)
        raise _as_table(record, error)
    try:
        return (value or "").encode(), False
    except UnicodeEncodeError:
        return _repaired(value).encode(), True


def selected(record: dict[str, Any], line: bytes, reading: Reading) -> tuple[dict[str, Any], bool]:
    """Return the record after `columns`, and whether it had to be repaired."""
    if reading.columns:
        record = {
            name: field_names(record) if path == FIELD_NAMES else lookup(record, path, reading)
            for name, path in reading.columns.items()
        }
        for name in reading.as_json or ():
            record[name] = nested.as_json(record[name])
    if line.count(b"[") + line.count(b"{") > DEEPEST and _is_too_deep(record):
        raise _too_deep()
    if _SURROGATE_ESCAPE.search(line) and _SURROGATE.search(json.dumps(record, ensure_ascii=False)):
        return _repaired(record), True
    return record, False


def field_names(record: dict[str, Any]) -> str:
    return json.dumps([name for name, value in record.items() if value is not None])


def _repaired(value: Any) -> Any:
    """Replace each lone surrogate with U+FFFD."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_repaired(item) for item in value]
    if isinstance(value, dict):
        return {_repaired(key): _repaired(item) for key, item in value.items()}
    return value


def infer(values: list[Any]) -> pa.DataType:
    """Return the type of the first value that is not null, widened by the others of its kind.

    Arrow's inference fails on one value of another kind, which must be just one bad record, and reads strings as dates.
    """
    first = next((type(value) for value in values if value is not None), None)
    if first is dict:
        records = [value for value in values if isinstance(value, dict)]
        keys = dict.fromkeys(chain.from_iterable(records))
        return pa.struct([(key, infer([record.get(key) for record in records])) for key in keys])
    if first is list:
        return pa.list_(infer(list(chain.from_iterable(value for value in values if isinstance(value, list)))))
    if first in (int, float):
        if float in set(map(type, values)):
            return pa.float64()
        return pa.uint64() if max(value for value in values if type(value) is int) >= 1 << 63 else pa.int64()
    return pa.null() if first is None else {bool: pa.bool_(), bytes: pa.binary()}.get(first, pa.string())


def fitted(value: Any, kind: pa.DataType, path: str) -> Any:
    """Return the value ready for an array of `kind`, or raise an error that names the field which does not fit."""
    found = type(value)
    if value is None or (found is str and columns.is_string(kind)) or (found is bool and types.is_boolean(kind)):
        return value
    if found is bytes and columns.is_binary(kind):
        return value
    if found is dict and types.is_struct(kind):
        prefix = f"{path}." if path else ""
        if extra := [key for key in value if kind.get_field_index(key) < 0]:
            raise misfit(prefix + extra[0], "the schema lacks it")
        return {key: fitted(item, kind.field(key).type, prefix + key) for key, item in value.items()}
    if found is list and columns.is_list(kind):
        if len(value) != getattr(kind, "list_size", len(value)):
            raise misfit(path, f"it has {len(value)} items, not {kind.list_size}")
        item_kind = kind.value_type
        return [fitted(item, item_kind, path) for item in value]
    if found is int and types.is_integer(kind):
        least = -(1 << kind.bit_width - 1) if types.is_signed_integer(kind) else 0
        if not least <= value < least + (1 << kind.bit_width):
            raise misfit(path, f"{value} is out of the range of {kind}")
        return value
    if types.is_floating(kind) and (found is float or (found is int and value.bit_length() < 1024)):
        if found is int and _loses_digits(value):
            raise misfit(path, f"{value} would be rounded to {kind}, the type of its other values")
        return float(value)
    raise misfit(path, f"it is {value if found is float else _NAMES[found]} here, not {kind}")


def _loses_digits(value: int) -> bool:
    """Return whether a float would round the number. JavaScript writes large floats as integers, which lose nothing."""
    return float(value) != value and Decimal(repr(float(value))) != value


def _missing(record: dict[str, Any], path: str, reading: Reading) -> RecordError:
    return _as_table(record, no_such_field(path, paths_of(record), reading))


def _as_table(record: dict[str, Any], error: RecordError) -> RecordError:
    """Give another cure where the record looks like a whole table."""
    if not (settings := json_shapes.settings_for(record)):
        return error
    return RecordError(error.problem, f"If this one object holds all the records, set {as_yaml(settings)}")


def _is_too_deep(record: dict[str, Any]) -> bool:
    level: list[Any] = [record]
    for _ in range(DEEPEST):
        items = chain.from_iterable(value.values() if isinstance(value, dict) else value for value in level)
        if not (level := [item for item in items if isinstance(item, dict | list)]):
            return False
    return True


def _too_deep() -> RecordError:
    return RecordError(f"arrays and objects are nested more than {DEEPEST} deep", "Flatten the record")
