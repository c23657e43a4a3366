"""Dotted paths into a schema, and which types may stand in for which."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyarrow import types


def resolve(schema: pa.Schema, path: str) -> tuple[list[str], pa.DataType] | None:
    """The keys that lead to a field, and its plain type. A dot is part of a name only if it leads nowhere."""
    for keys in (path.split("."), [path]):
        kind = schema
        for key in keys:
            if not isinstance(kind, pa.Schema | pa.StructType) or kind.get_field_index(key) < 0:
                break
            kind = plain_type(kind.field(key).type)
        else:
            return keys, kind
    return None


def extract(batch: pa.RecordBatch, keys: list[str]) -> pa.Array:
    array = _storage(batch.column(keys[0]))
    for key in keys[1:]:
        array = _storage(array.flatten()[array.type.get_field_index(key)])  # unlike `field`, keeps the parent's nulls
    return array


def paths_of(fields: Iterable[pa.Field], prefix: str = "") -> Iterator[str]:
    for field in fields:
        yield prefix + field.name
        if types.is_struct(field.type):
            yield from paths_of(field.type, f"{prefix}{field.name}.")


def plain_type(kind: pa.DataType) -> pa.DataType:
    """Without dictionaries, extensions, string views and metadata, at any depth."""
    if isinstance(kind, pa.BaseExtensionType):
        return plain_type(kind.storage_type)
    if types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if types.is_string_view(kind):
        return pa.string()
    if types.is_binary_view(kind):
        return pa.binary()
    if types.is_struct(kind):
        return pa.struct([_plain_field(field) for field in kind])
    if types.is_map(kind):
        return pa.map_(_plain_field(kind.key_field), _plain_field(kind.item_field), kind.keys_sorted)
    if types.is_large_list(kind):
        return pa.large_list(_plain_field(kind.value_field))
    if is_list(kind):
        return pa.list_(_plain_field(kind.value_field), getattr(kind, "list_size", -1))
    return kind


def is_string(kind: pa.DataType) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind))


def is_binary(kind: pa.DataType) -> bool:
    return bool(types.is_binary(kind) or types.is_large_binary(kind) or types.is_fixed_size_binary(kind))


def is_list(kind: pa.DataType) -> bool:
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def holds_null(kind: pa.DataType) -> bool:
    """Whether the type null stands anywhere within it."""
    return types.is_null(kind) or any(holds_null(kind.field(index).type) for index in range(kind.num_fields))


def may_cast(source: pa.DataType, target: pa.DataType) -> bool:
    """Whether a checked cast keeps the meaning. Arrow's alone would parse strings, round floats and drop fields."""
    if source == target or types.is_null(source):
        return True
    if types.is_struct(source) and types.is_struct(target):
        has_all = set(source.names) <= set(target.names) and len(set(source.names)) == source.num_fields
        return has_all and all(may_cast(field.type, target.field(field.name).type) for field in source)
    if is_list(source) and is_list(target):
        return may_cast(source.value_type, target.value_type)
    if types.is_floating(source) and types.is_floating(target):
        return bool(source.bit_width <= target.bit_width)
    if types.is_timestamp(source) and types.is_timestamp(target):
        return bool(source.tz == target.tz)
    return any(family(source) and family(target) for family in (_is_number, is_string, is_binary))


def _is_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind))


def _plain_field(field: pa.Field) -> pa.Field:
    return pa.field(field.name, plain_type(field.type), field.nullable)


def _storage(array: pa.Array) -> pa.Array:
    return array.storage if isinstance(array, pa.ExtensionArray) else array


def widened(first: pa.DataType, other: pa.DataType, with_numbers: bool) -> pa.DataType:
    """The first type, with the members and the types for nulls that only the other has.

    `with_numbers` is for JSON, where a file's integers say nothing of the next file's numbers.
    """
    if types.is_struct(first) and types.is_struct(other):
        members = {field.name: field for field in first}
        for field in other:
            own = members.get(field.name, field.with_nullable(True))
            members[field.name] = own.with_type(widened(own.type, field.type, with_numbers))
        return pa.struct(members.values())
    if (types.is_list(first) or types.is_large_list(first)) and is_list(other):
        item = first.value_field.with_type(widened(first.value_type, other.value_type, with_numbers))
        return pa.list_(item) if types.is_list(first) else pa.large_list(item)
    return other if types.is_null(first) or (with_numbers and (first, other) == (pa.int64(), pa.float64())) else first


def with_members(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """The array cast to a type whose structs may have more members, which are then null."""
    if array.type == kind or not (types.is_struct(array.type) or is_list(array.type)) or not holds_struct(kind):
        return array.cast(kind)
    mask = array.is_null() if array.null_count else None
    if types.is_struct(kind):
        own = {field.name: array.field(number) for number, field in enumerate(array.type)}
        members = [with_members(own.get(field.name, pa.nulls(len(array), field.type)), field.type) for field in kind]
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=mask)
    if types.is_fixed_size_list(kind) or types.is_fixed_size_list(array.type):
        return array.cast(kind)
    array = pa.concat_arrays([array])  # A slice cannot be given a mask.
    items = with_members(array.values, kind.value_type)
    return type(array).from_arrays(array.offsets, items, mask=mask).cast(kind)


def holds_struct(kind: pa.DataType) -> bool:
    return bool(types.is_struct(kind)) or (is_list(kind) and holds_struct(kind.value_type))


def extra_member(source: pa.DataType, target: pa.DataType, path: str) -> str | None:
    """The path of a nested field that only `source` has."""
    if is_list(source) and is_list(target):
        return extra_member(source.value_type, target.value_type, path)
    for field in source if types.is_struct(source) and types.is_struct(target) else ():
        if target.get_field_index(field.name) < 0:
            return f"{path}.{field.name}"
        if found := extra_member(field.type, target.field(field.name).type, f"{path}.{field.name}"):
            return found
    return None
