"""The output formats. Each is a module with a `FORMAT`, imported when it is first used."""

from __future__ import annotations

from collections import Counter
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


def merges(name: str, options: Options) -> bool:
    """Whether a whole split becomes one shard. The planner asks this without importing the format, and so Arrow."""
    return name in ("nanogpt", "nanochat") or bool(options.get("merge"))


def fixed_files(name: str, options: Options, split: str) -> Sequence[str]:
    """The paths of the split's one shard, if they do not depend on its content. Otherwise none."""
    files = load(name).fixed_files if merges(name, options) else None
    return files(split) if files else ()


def check(name: str, schema: pa.Schema, options: Options) -> None:
    """Refuse, with a cure, records that the format cannot hold."""
    from shardsmith.core.types import plain_schema

    check_options(name, options)
    if not schema.names:
        raise ShardsmithError("The records have no columns. Name at least one in `columns:`.")
    for column, count in Counter(schema.names).items():
        if count > 1:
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
