"""Takes fields from a block by their dotted paths."""

import pyarrow as pa

from shardsmith.core import blocks, types
from shardsmith.core.errors import FieldError
from shardsmith.sources import columns
from shardsmith.sources.faults import listing


def type_of(schema: pa.Schema, path: str) -> pa.DataType:
    return _resolve(schema, path)[1]


def take(block: pa.RecordBatch, path: str) -> pa.Array:
    keys, type = _resolve(block.schema, path)
    array = columns.extract(block, keys)
    return array if array.type == type else array.cast(type)


def replaced(block: pa.RecordBatch, path: str, values: pa.Array) -> pa.RecordBatch:
    """Return the block with other values in one field, which keeps its type."""
    name, *keys = _resolve(block.schema, path)[0]
    column = _replaced_within(block[name], keys, values)
    return block.set_column(block.schema.get_field_index(name), block.schema.field(name), column)


def _replaced_within(array: pa.Array, keys: list[str], values: pa.Array) -> pa.Array:
    """As a closure this would be in a reference cycle, and hold every block's values until the garbage is collected."""
    if not keys:
        return values.cast(array.type)
    members, place = array.flatten(), array.type.get_field_index(keys[0])
    members[place] = _replaced_within(members[place], keys[1:], values)
    return pa.StructArray.from_arrays(members, fields=list(array.type), mask=array.is_null())


def renamed(path: str, chosen: dict[str, str]) -> list[str]:
    """Return the paths under which a field is stored, given the `chosen` paths by their new names."""
    return [
        name + path.removeprefix(original) for name, original in chosen.items() if f"{path}.".startswith(f"{original}.")
    ]


def _resolve(schema: pa.Schema, path: str) -> tuple[list[str], pa.DataType]:
    if (found := columns.resolve(schema, path)) is None:
        raise FieldError(f"there is no field `{path}`; {present(schema)}")
    return found


def present(schema: pa.Schema) -> str:
    return listing(columns.paths_of(map(schema.field, blocks.visible(schema))))


def types_of(schema: pa.Schema, paths: dict[str, str]) -> pa.Schema:
    as_json = [name for name, path in paths.items() if path in types.json_columns(schema)]
    as_strings = [name for name, path in paths.items() if path in types.embedded_json(schema) and name not in as_json]
    chosen = pa.schema({name: type_of(schema, path) for name, path in paths.items()})
    return types.noting_json(chosen, as_json, as_strings)
