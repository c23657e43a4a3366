"""Arrow arrays from Python values. `pa.array` and `pa.scalar` import pandas, which a job must do without."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from shardsmith.core.arrays import of_flags
from shardsmith.core.types import dtype_of, is_list
from shardsmith.sources import columns


def array_of(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Each value is None or fits the type. A string may be given as UTF-8."""
    present = [value is not None for value in values]
    if not any(present):
        return pa.nulls(len(values), kind)
    buffers, children = _contents(values, kind)
    validity = None if all(present) else of_flags(np.array(present)).buffers()[1]
    return pa.Array.from_buffers(kind, len(values), [validity, *buffers], children=children)


def _contents(values: Sequence[Any], kind: pa.DataType) -> tuple[list[pa.Buffer], list[pa.Array] | None]:
    if types.is_struct(kind):
        records = [value or {} for value in values]
        return [], [array_of([record.get(field.name) for record in records], field.type) for field in kind]
    if is_list(kind):
        lists = [value or [None] * getattr(kind, "list_size", 0) for value in values]
        items = array_of(list(chain.from_iterable(lists)), kind.value_type)
        return [] if types.is_fixed_size_list(kind) else [_offsets(lists, types.is_large_list(kind))], [items]
    if columns.is_string(kind) or columns.is_binary(kind):
        texts = [value.encode() if isinstance(value, str) else value or b"" for value in values]
        return [_offsets(texts, kind in (pa.large_string(), pa.large_binary())), pa.py_buffer(b"".join(texts))], None
    if types.is_boolean(kind):
        return of_flags(np.array(list(map(bool, values)))).buffers()[1:], None
    numbers = np.array([0 if value is None else value for value in values], dtype_of(kind))
    return [pa.py_buffer(numbers)], None


def _offsets(values: Sequence[Any], large: bool) -> pa.Buffer:
    return pa.py_buffer(np.cumsum([0, *map(len, values)], dtype=np.int64 if large else np.int32))
