"""A block is an Arrow record batch with any columns. These functions tell ours from the user's."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.column_names import HIDDEN, ORIGIN

ORIGIN_TYPE = pa.uint32()


def named(schema: pa.Schema, prefix: str) -> list[str]:
    return [name for name in schema.names if name.startswith(prefix)]


def hidden(schema: pa.Schema) -> list[str]:
    return named(schema, HIDDEN)


def visible(schema: pa.Schema) -> list[str]:
    return [name for name in schema.names if not name.startswith(HIDDEN)]


def subschema(schema: pa.Schema, names: Iterable[str]) -> pa.Schema:
    return pa.schema(map(schema.field, names), schema.metadata)


def origins(block: pa.RecordBatch) -> NDArray[np.uint32]:
    return arrays.numbers(block[ORIGIN])


def flags(block: pa.RecordBatch, name: str) -> NDArray[np.bool_]:
    """The values of `FIRST` or `LAST`. A whole document is both."""
    return arrays.numbers(block[name]) if name in block.schema.names else np.ones(len(block), np.bool_)


def where(block: pa.RecordBatch, mask: NDArray[np.bool_]) -> pa.RecordBatch:
    """Nothing is copied if all rows are kept."""
    return block if mask.all() else take(block, np.flatnonzero(mask))


def take(block: pa.RecordBatch, rows: NDArray[np.intp]) -> pa.RecordBatch:
    indices = arrays.of_numbers(np.ascontiguousarray(rows))
    if not block.num_columns:
        return block.take(indices)
    return pa.RecordBatch.from_arrays([arrays.take(column, indices) for column in block.columns], schema=block.schema)


def with_column(block: pa.RecordBatch, name: str, values: pa.Array) -> pa.RecordBatch:
    """Return the block with this column in the place of one of that name, or else at the end."""
    place = block.schema.get_field_index(name)
    return block.set_column(place, name, values) if place >= 0 else block.append_column(name, values)


def joined(blocks: list[pa.RecordBatch]) -> pa.RecordBatch:
    return blocks[0] if len(blocks) == 1 else pa.concat_batches(blocks)
