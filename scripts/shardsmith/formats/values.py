"""Turn plain Python values into those of a record, in which lists of numbers are NumPy arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core import types


def restorer(type: pa.DataType) -> Callable[[Any], Any]:
    """A list that holds a null stays a list, since an array has no place for one."""
    if pa.types.is_struct(type):
        members = [(member.name, restorer(member.type)) for member in type]
        return lambda value: None if value is None else {name: restore(value[name]) for name, restore in members}
    if not types.is_list(type):
        return lambda value: value
    numbers, restore_item = types.numbers_in(type), restorer(type.value_type)
    if numbers and types.is_number(type.value_type):
        return lambda value: value if value is None or None in value else np.array(value, numbers.dtype)

    def restore_list(value: list[Any] | None) -> Any:
        if value is None:
            return None
        items = [restore_item(item) for item in value]
        if numbers and all(isinstance(item, np.ndarray) for item in items):
            return np.array(items, numbers.dtype)
        return items

    return restore_list
