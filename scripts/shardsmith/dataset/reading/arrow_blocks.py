"""The records of a shard of any format as Arrow blocks."""

from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, types
from shardsmith.dataset.reading.shards import Shards
from shardsmith.formats.base import Span


def read_blocks(shards: Shards, shard: int, start: int, stop: int, schema: pa.Schema) -> list[pa.RecordBatch]:
    with shards.reading(shard) as reader:
        if (found := reader.blocks(start, stop, schema)) is not None:
            return list(found)
        return [_block(span, schema) for span in shards.load(shard, start, stop)]


def _block(span: Span, schema: pa.Schema) -> pa.RecordBatch:
    """Ids that lie end to end in the shard are not copied. All else is decoded record by record."""
    columns = {field.name: _mapped(span, field) for field in schema}
    if rest := [name for name, column in columns.items() if column is None]:
        records = list(map(span.record, range(span.records)))
        columns |= {name: _column([record[name] for record in records], schema.field(name).type) for name in rest}
    return pa.RecordBatch.from_arrays(list(columns.values()), schema=schema)


def _column(values: list[Any], type: pa.DataType) -> pa.Array:
    if types.is_list(type) and types.is_list(type.value_type):
        values = list(map(_in_rows, values))
    return pa.array(values, type)


def _in_rows(value: Any) -> Any:
    """Arrow takes NumPy's arrays only if they have one dimension."""
    return list(map(_in_rows, value)) if isinstance(value, np.ndarray) and value.ndim > 1 else value


def _mapped(span: Span, field: pa.Field) -> pa.Array | None:
    cells = (span.cells or {}).get(field.name)
    if not (cells and pa.types.is_large_list(field.type) and types.is_id_list(field.type) and span.records):
        return None
    if not np.array_equal(cells.starts[1:], cells.stops[:-1]):
        return None
    dtype = types.dtype_of(field.type.value_type)
    ids = np.frombuffer(cells.data[cells.starts[0] : cells.stops[-1]], dtype)
    return arrays.of_lists(arrays.of_numbers(ids), arrays.running((cells.stops - cells.starts) // dtype.itemsize))
