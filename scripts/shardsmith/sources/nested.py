"""Lists and objects as JSON text, for fields that no one schema fits, such as conversations with tool calls."""

import json
from itertools import pairwise
from typing import Any

import pyarrow as pa
from pyarrow import types

from shardsmith.sources import columns
from shardsmith.sources.arrays import array_of

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str).encode


def as_json(value: Any) -> str | None:
    """A string is taken to be JSON already."""
    return value if value is None or isinstance(value, str) else _encode(value)


def column_as_json(array: pa.Array) -> pa.Array:
    """A table has a null for each key that an object lacks, so those keys are left out."""
    array = array.cast(columns.plain_type(array.type))
    if columns.is_string(array.type):
        return array.cast(pa.large_string())
    return array_of(list(map(as_json, _values(array))), pa.large_string())


def _values(array: pa.Array) -> list[Any]:
    """Goes column by column, which is several times faster than `to_pylist` on nested types."""
    values: list[Any]
    if types.is_struct(array.type) and array.type.num_fields:
        names, members = array.type.names, list(map(_values, array.flatten()))
        values = [
            {name: item for name, item in zip(names, row, strict=True) if item is not None}
            for row in zip(*members, strict=True)
        ]
    elif types.is_map(array.type):
        return [None if pairs is None else dict(pairs) for pairs in array.to_pylist()]
    elif types.is_list(array.type) or types.is_large_list(array.type):
        bounds = array.offsets.to_pylist()
        items = _values(array.values[bounds[0] : bounds[-1]])
        values = [items[start - bounds[0] : end - bounds[0]] for start, end in pairwise(bounds)]
    else:
        return list(array.to_pylist())
    if not array.null_count:
        return values
    return [value if is_valid else None for value, is_valid in zip(values, array.is_valid().to_pylist(), strict=True)]
