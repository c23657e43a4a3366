"""Questions about Arrow types, as the formats ask them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core import features
from shardsmith.core.errors import ShardsmithError


class Numbers(NamedTuple):
    """A column whose values are numbers (with the shape `()`) or arrays of them."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...] | None
    """None for a list whose length varies."""


_ID_NAMES = ("tokens", "input_ids")
_NOTE, _JSON_NOTE, _COUNTED = b"shardsmith.ids", b"shardsmith.json", b"shardsmith.counted"
_JSON_STRINGS = b"shardsmith.json_strings"


def is_list(type: pa.DataType) -> bool:
    return bool(pa.types.is_list(type) or pa.types.is_large_list(type) or pa.types.is_fixed_size_list(type))


def is_text(type: pa.DataType) -> bool:
    return bool(pa.types.is_string(type) or pa.types.is_large_string(type))


def is_bytes(type: pa.DataType) -> bool:
    return bool(pa.types.is_binary(type) or pa.types.is_large_binary(type))


def is_number(type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type) or pa.types.is_floating(type) or pa.types.is_boolean(type))


def is_id_list(type: pa.DataType) -> bool:
    return is_list(type) and pa.types.is_integer(type.value_type)


def dtype_of(type: pa.DataType) -> np.dtype[Any]:
    if pa.types.is_boolean(type):
        return np.dtype(bool)
    kind = "f" if pa.types.is_floating(type) else "i" if pa.types.is_signed_integer(type) else "u"
    return np.dtype(f"<{kind}{type.byte_width}")


def numbers_in(type: pa.DataType) -> Numbers | None:
    if is_number(type):
        return Numbers(dtype_of(type), ())
    if pa.types.is_fixed_size_list(type):
        inner = numbers_in(type.value_type)
        return Numbers(inner.dtype, (type.list_size, *inner.shape)) if inner and inner.shape is not None else None
    if is_list(type) and is_number(type.value_type):
        return Numbers(dtype_of(type.value_type), None)
    return None


def is_lone_token_column(schema: pa.Schema) -> bool:
    return len(schema) == 1 and is_id_list(schema[0].type)


def token_column(schema: pa.Schema) -> str | None:
    """The column with the token ids, or the first of several."""
    candidates = schema.names if len(schema) == 1 else [_noted(schema), *_ID_NAMES]
    return next((name for name in candidates if name in schema.names and is_id_list(schema.field(name).type)), None)


def noting_ids(schema: pa.Schema, columns: dict[str, str]) -> pa.Schema:
    """Where the config's `columns` gives the ids a name that does not tell, the schema says which they are."""
    names = [name for name, kind in columns.items() if kind in _ID_NAMES]
    if not names or token_column(schema) in names:
        return schema
    return schema.with_metadata({_NOTE: names[0]})


def noting_json(schema: pa.Schema, names: Sequence[str], as_strings: Sequence[str] = ()) -> pa.Schema:
    """Have the schema say that the strings of these columns are JSON.

    Those of `as_strings` do not get Arrow's JSON type, since their readers decode the strings themselves.
    """
    notes = {key: json.dumps(noted) for key, noted in [(_JSON_NOTE, names), (_JSON_STRINGS, as_strings)] if noted}
    return schema.with_metadata(notes) if notes else schema


def json_columns(schema: pa.Schema) -> set[str]:
    """Those of `noting_json`."""
    return set(json.loads((schema.metadata or {}).get(_JSON_NOTE, "[]"))).intersection(schema.names)


def embedded_json(schema: pa.Schema) -> set[str]:
    """Return all columns whose strings are JSON, whether or not they get Arrow's JSON type."""
    as_strings = json.loads((schema.metadata or {}).get(_JSON_STRINGS, "[]"))
    return json_columns(schema) | set(as_strings).intersection(schema.names)


def with_json_types(schema: pa.Schema) -> pa.Schema:
    """Give the columns of `noting_json` Arrow's JSON type, by which `datasets` knows to decode them."""
    for name in json_columns(schema):
        type = pa.list_(pa.json_()) if is_list(schema.field(name).type) else pa.json_()
        schema = schema.set(schema.get_field_index(name), pa.field(name, type))
    return schema


def counted_columns(schema: pa.Schema) -> list[str]:
    """The columns that token counts refer to: that of the ids, or all of a preference pair that hold ids."""
    noted = json.loads((schema.metadata or {}).get(_COUNTED, b"[]"))
    names = [name for name in noted if name in schema.names and is_id_list(schema.field(name).type)]
    return names or list(filter(None, [token_column(schema)]))


def noting_counted(schema: pa.Schema, names: list[str]) -> pa.Schema:
    return schema.with_metadata({**(schema.metadata or {}), _COUNTED: json.dumps(names)})


def _noted(schema: pa.Schema) -> str | None:
    name = (schema.metadata or {}).get(_NOTE)
    return None if name is None else name.decode(errors="replace")


def plain_schema(schema: pa.Schema) -> pa.Schema:
    """The same values without what only describes their storage: dictionaries, views, metadata, not-null marks."""
    notes = {
        key: value for key, value in (schema.metadata or {}).items() if key in (_JSON_NOTE, _JSON_STRINGS, _COUNTED)
    }
    notes |= {_NOTE: name} if (name := _noted(schema)) in schema.names else {}
    plain = pa.schema([(column.name, _plain(column.type)) for column in schema], notes or None)
    return features.noting(plain, features.of(schema))


def _plain(type: pa.DataType) -> pa.DataType:
    if isinstance(type, pa.BaseExtensionType):
        return _plain(type.storage_type)
    if pa.types.is_dictionary(type):
        return _plain(type.value_type)
    if pa.types.is_string_view(type):
        return pa.large_string()
    if pa.types.is_binary_view(type) or pa.types.is_fixed_size_binary(type):
        return pa.large_binary()
    if pa.types.is_fixed_size_list(type):
        return pa.list_(_plain(type.value_type), type.list_size)
    if is_list(type):
        return (pa.list_ if pa.types.is_list(type) else pa.large_list)(_plain(type.value_type))
    if pa.types.is_struct(type):
        return pa.struct([(member.name, _plain(member.type)) for member in type])
    return type


def holds_same(given: pa.DataType, wanted: pa.DataType) -> bool:
    """Whether two plain types differ only in the width of offsets, or where `given` has nothing but nulls."""
    if pa.types.is_struct(given) and pa.types.is_struct(wanted):
        return given.names == wanted.names and all(
            holds_same(member.type, wanted[member.name].type) for member in given
        )
    if is_list(given) and is_list(wanted):
        same_size = getattr(given, "list_size", None) == getattr(wanted, "list_size", None)
        return same_size and holds_same(given.value_type, wanted.value_type)
    return given in (wanted, pa.null()) or any(kind(given) and kind(wanted) for kind in (is_text, is_bytes))


def describe(schema: pa.Schema) -> str:
    return ", ".join(f"{column.name} ({column.type})" for column in schema)


def cannot_hold(format: str, column: pa.Field, holds: str) -> ShardsmithError:
    if pa.types.is_struct(column.type) and column.type.num_fields:
        member = column.type[0].name
        cure = f"Flatten it with `columns: {{{member}: {column.name}.{member}}}`"
    else:
        cure = "Leave it out with `columns:`"
    return ShardsmithError(
        f"{format} cannot hold the column {column.name!r} ({column.type}): it holds {holds}. "
        f"{cure}, or choose the format parquet."
    )


def require_lone_token_column(format: str, schema: pa.Schema, other_cure: str) -> None:
    if not is_lone_token_column(schema):
        raise ShardsmithError(
            f"{format} holds a single column of token ids, but the records have {describe(schema)}. "
            f"Keep only the ids with `columns:`, or {other_cure}."
        )


def require_fit(format: str, column: str, values: np.ndarray[Any, Any], stored: np.dtype[Any]) -> None:
    """For formats that store unsigned integers as signed ones."""
    if not np.can_cast(values.dtype, stored) and (largest := int(values.max(initial=0))) > np.iinfo(stored).max:
        raise ShardsmithError(
            f"The column {column!r} holds {largest:,}, too large for the {stored.name} in which {format} stores it. "
            "Choose another format."
        )
