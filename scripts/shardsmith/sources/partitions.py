"""Columns that Spark and Hive keep in the names of folders, as in lang=en/year=2020/."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote

from shardsmith.core.errors import InputError
from shardsmith.sources.base import Reading

if TYPE_CHECKING:
    import pyarrow as pa

_FOLDER = re.compile(r"(?:^|/)([^\W\d](?:[\w%. -]*[\w%-])?)=([^/]*)(?=/)")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def values_of(path: str) -> dict[str, str | None]:
    pairs = _FOLDER.findall(path)
    return {unquote(key): None if value == _NULL else unquote(value) for key, value in pairs if key.lower() != "split"}


def types_of(names: Iterable[str]) -> dict[str, str]:
    """For the paths within a source. A column has numbers only if that loses nothing, as it would of month=01."""
    types: dict[str, str] = {}
    for folder in dict.fromkeys(name.rpartition("/")[0] for name in names if "=" in name):
        for key, value in values_of(f"{folder}/").items():
            is_integer = types.get(key) != "string" and (value is None or _INTEGER.fullmatch(value))
            types[key] = "int64" if is_integer else "string"
    return types


def schema(path: str, reading: Reading, of_file: Callable[[Reading], pa.Schema]) -> pa.Schema:
    import pyarrow as pa

    added, types = _added(reading), reading.partitions or {}
    fields = {field.name: field for field in of_file(_of_file(path, reading))}
    fields |= {name: pa.field(name, pa.type_for_alias(types[key])) for name, key in added.items()}
    return pa.schema(fields[name] for name in reading.columns or fields)


def read(
    path: str, reading: Reading, schema: pa.Schema, of_files: Callable[[Reading, pa.Schema], Iterator[pa.RecordBatch]]
) -> Iterator[pa.RecordBatch]:
    """For files in the folder of `path`."""
    import pyarrow as pa

    from shardsmith.sources.arrays import array_of

    found, added = values_of(path), _added(reading)
    values = {}
    for field in (field for field in schema if field.name in added):
        try:
            values[field.name] = array_of([found.get(added[field.name])], pa.string()).cast(field.type)[0]
        except pa.ArrowException:
            problem = f"its folder's value for `{added[field.name]}` is not {field.type}, as in the first source"
            raise InputError(path, problem, "Leave the column out of `columns`") from None
    for block in of_files(_of_file(path, reading), pa.schema(field for field in schema if field.name not in values)):
        columns = [pa.repeat(values[name], len(block)) if name in values else block[name] for name in schema.names]
        yield pa.RecordBatch.from_arrays(columns, schema=schema)


def _added(reading: Reading) -> dict[str, str]:
    """By their new names."""
    keys = reading.partitions or {}
    return {name: key for name, key in (reading.columns or {key: key for key in keys}).items() if key in keys}


def _of_file(path: str, reading: Reading) -> Reading:
    own = {name: key for name, key in (reading.columns or {}).items() if key not in (reading.partitions or ())}
    if reading.columns and not own:
        raise InputError(
            path, f"`{reading.key}` takes only what its folders say", "Name one of the file's own fields too"
        )
    return replace(reading, columns=own or None)
