"""Finds the column that holds the images."""

import pyarrow as pa

from shardsmith.core.blocks import visible
from shardsmith.core.errors import FieldError
from shardsmith.engine.fields import present
from shardsmith.sources.columns import is_binary, is_string, resolve
from shardsmith.sources.names import kind_by_name


def bytes_in(schema: pa.Schema, column: str) -> str | None:
    """Return the path of the column's bytes, if it has any."""
    paths = column, f"{column}.bytes"
    return next((path for path in paths if (found := resolve(schema, path)) and is_binary(found[1])), None)


def has_path(schema: pa.Schema, column: str) -> bool:
    return bool((found := resolve(schema, f"{column}.path")) and is_string(found[1]))


def kind_of(column: str) -> str | None:
    """Return the kind of media file whose suffix the column's name is, or ends with."""
    kind = kind_by_name(f"file.{column}")
    return kind.name if kind and kind.is_media else None


def only_image_column(schema: pa.Schema) -> str:
    names = [name for name in visible(schema) if bytes_in(schema, name)]
    names = [name for name in names if name != "audio" and kind_of(name) in (None, "image")]
    if not names:
        raise FieldError(f"no column holds the bytes of images; {present(schema)}")
    likely = [name for name in names if kind_of(name) or "image" in name.lower() or "img" in name.lower()] or names
    if len(likely) > 1:
        raise FieldError(f"several columns may hold images: {', '.join(likely)}. Name one in `column`")
    return likely[0]
