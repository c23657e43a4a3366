"""Takes fields from a block by their dotted paths."""

import pyarrow as pa

from shardsmith.core import blocks
from shardsmith.core.errors import ShardsmithError
from shardsmith.sources import columns
from shardsmith.sources.faults import listing


class FieldError(ShardsmithError):
    """The config asks for something that the records do not have. The planner adds the key and the file."""


def type_of(schema: pa.Schema, path: str) -> pa.DataType:
    return _resolve(schema, path)[1]


def take(block: pa.RecordBatch, path: str) -> pa.Array:
    keys, type = _resolve(block.schema, path)
    array = columns.extract(block, keys)
    return array if array.type == type else array.cast(type)


def _resolve(schema: pa.Schema, path: str) -> tuple[list[str], pa.DataType]:
    if (found := columns.resolve(schema, path)) is None:
        raise FieldError(f"there is no field `{path}`; {present(schema)}")
    return found


def present(schema: pa.Schema) -> str:
    return listing(columns.paths_of(map(schema.field, blocks.visible(schema))))
