"""The output formats. Each is a module with a `FORMAT`, imported when it is first used."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.format_names import NAMES as NAMES

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.formats.base import Format, Options


def load(name: str) -> Format:
    if name not in NAMES:
        raise ShardsmithError(f"{name!r} is not a format. Choose from {', '.join(NAMES)}.")
    found: Format = import_module(f"{__name__}.{name}").FORMAT
    return found


def merged_files(name: str, options: Options) -> Sequence[str]:
    """The files, within a split's folder, into which these options merge the split. Empty if they do not.

    The format's module, and with it Arrow, is imported only if they do.
    """
    return load(name).merged_files if options.get("merge") else ()


def check(name: str, schema: pa.Schema, options: Options) -> None:
    """Refuse, with a cure, records that the format cannot hold."""
    from shardsmith.core.types import plain_schema

    check_options(name, options)
    if not schema.names:
        raise ShardsmithError("The records have no columns. Name at least one in `columns:`.")
    for column in schema.names:
        if schema.names.count(column) > 1:
            raise ShardsmithError(f"Two columns are named {column!r}. Rename one with `columns:`.")
    load(name).check(plain_schema(schema), options)


def check_options(name: str, options: Options) -> None:
    known = load(name).options
    for key, value in options.items():
        if key not in known:
            raise ShardsmithError(f"{name} has no option {key!r}. Its options: {', '.join(known) or 'none'}.")
        if value not in known[key]:
            choices = ", ".join(str(choice) for choice in known[key] if choice is not None)
            raise ShardsmithError(f"{name}: {key} cannot be {value!r}. Choose from {choices}.")
