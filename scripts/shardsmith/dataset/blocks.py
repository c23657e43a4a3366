"""Data in memory as Arrow blocks."""

import sys
from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core.arrays import of_numbers
from shardsmith.core.errors import ShardsmithError


def to_blocks(data: Any) -> list[pa.RecordBatch]:
    if isinstance(data, pa.RecordBatch):
        return [data]
    if isinstance(data, pa.Table):
        return list(data.to_batches())
    if not isinstance(data, Mapping) and not _is_pandas(data, "DataFrame"):
        raise ShardsmithError(
            f"Cannot write a {type(data).__name__}. Give an Arrow table or batch, a DataFrame or a dict of arrays."
        )
    columns = [(str(name), _column(name, values)) for name, values in data.items()]
    if len({len(column) for _, column in columns}) > 1:
        lengths = ", ".join(f"{name} has {len(column):,}" for name, column in columns)
        raise ShardsmithError(f"The columns of a block differ in length: {lengths}. Give each a value per record.")
    return to_blocks(pa.table([column for _, column in columns], [name for name, _ in columns]))


def _is_pandas(value: Any, kind: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def _column(name: Any, values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        raise ShardsmithError(f"The column {name!r} is a single value. Give a list or array with a value per record.")
    # Only floats go from pandas through NumPy: Arrow's own conversion would make each NaN a null.
    keeps_nan = _is_pandas(values, "Series") and isinstance(values.dtype, np.dtype) and values.dtype.kind == "f"
    try:
        if keeps_nan or (hasattr(values, "__array__") and not _is_pandas(values, "Series")):
            return _from_numpy(np.asanyarray(values))
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise ShardsmithError(
            f"The column {name!r} cannot be stored ({error}). Give it valid values of one type."
        ) from error


def _from_numpy(values: NDArray[Any]) -> pa.Array:
    """Further dimensions become fixed-size lists. Contiguous numbers are not copied."""
    if values.dtype.kind in "iuf" and not hasattr(values, "mask"):
        flat = np.ascontiguousarray(values, values.dtype.newbyteorder("=")).reshape(-1)
        array = of_numbers(flat)
    else:
        # Arrow would cut NumPy's fixed-width strings short at a NUL.
        array = pa.array(values.reshape(-1).tolist() if values.dtype.kind in "SU" else values.reshape(-1))
    for axis in reversed(range(1, values.ndim)):
        type = pa.list_(array.type, values.shape[axis])
        array = pa.Array.from_buffers(type, prod(values.shape[:axis]), [None], children=[array])
    return array
