"""`dedup: {by: FIELD}`: puts a field's values in the place of the text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks, types
from shardsmith.core.column_names import ORIGIN, TEXT, TOKENS
from shardsmith.engine import fields
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources.blocks import stretches
from shardsmith.sources.spaces import are_white


@dataclass(frozen=True)
class FieldValues(Stage):
    """Gives only the records that have a value. The others are not dropped, but take no part in the comparison."""

    path: str

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return pa.schema([(TEXT + TOKENS, compared_type(fields.type_of(given, self.path))), given.field(ORIGIN)])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            values, schema = fields.take(block, self.path), self.schema(block.schema, context)
            if _is_file(values.type):
                values = values.flatten()[values.type.get_field_index("bytes")]
            compared = pa.record_batch([values.cast(schema[0].type), block[ORIGIN]], schema=schema)
            yield blocks.where(compared, _are_filled(values))


def compared_type(type: pa.DataType) -> pa.DataType:
    """A single value is compared as it is spelt, so that the id 7 of a JSON file is the "7" of another."""
    if _is_file(type) or types.is_bytes(type) or pa.types.is_fixed_size_binary(type):
        return pa.large_binary()
    return type if pa.types.is_nested(type) else pa.large_string()


def _is_file(type: pa.DataType) -> bool:
    """An image or a sound is a struct of its bytes and its path, and the same bytes may have several paths."""
    return pa.types.is_struct(type) and sorted(type.names) == ["bytes", "path"]


def _are_filled(values: pa.Array) -> NDArray[np.bool_]:
    """Null, NaN, a blank string, no bytes and an empty list are no values."""
    is_filled: NDArray[np.bool_] = ~arrays.numbers(pc.is_null(values, nan_is_null=True))
    if types.is_text(values.type):
        is_filled &= ~are_white(*stretches(values.cast(pa.large_string())))
    elif types.is_bytes(values.type) or types.is_list(values.type):
        is_filled &= np.diff(arrays.offsets(values)) > 0
    elif pa.types.is_struct(values.type):
        is_filled &= np.any(list(map(_are_filled, values.flatten())), axis=0)
    return is_filled
