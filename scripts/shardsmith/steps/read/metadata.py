"""Reads the metadata files of an image or audio folder as the hub has them, and finds each file's row."""

import posixpath
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith import sources
from shardsmith.core.errors import InputError
from shardsmith.sources import columns, names, origins
from shardsmith.sources.base import Reading, Span, Tally, Unjoined
from shardsmith.sources.faults import undecodable
from shardsmith.sources.listing.discover import Found

KEY = "file_name"


class Metadata(NamedTuple):
    files: list[Found]
    rows: pa.RecordBatch
    """Those of all files, without `file_name`."""
    positions: dict[str, int]
    """The row of each media file, by the file's path within the source."""
    unjoined: list[Unjoined]


class _Table(NamedTuple):
    file: Found
    rows: pa.Table
    tally: Tally


def read(files: list[Found], media: set[str], reading: Reading) -> Metadata | None:
    """Return None if no file has a `file_name` that names media. Of several rows for one file, the first counts."""
    tables = [table for file in files if file.size and (table := _table(file, replace(reading, on_error="skip")))]
    if not tables:
        return None
    positions: dict[str, int] = {}
    unjoined: list[Unjoined] = []
    first = 0
    for table in tables:
        unjoined += _match(table, first, media, positions, reading)
        first += len(table.rows)
    return Metadata([table.file for table in tables], _combined(tables), positions, unjoined)


def _table(file: Found, reading: Reading) -> _Table | None:
    schema, tally = sources.schema(file.path, reading), Tally()
    if KEY not in schema.names or not columns.is_string(schema.field(KEY).type):
        return None
    rows = pa.Table.from_batches(sources.read([Span(file.path)], reading, tally, schema), schema)
    named = [names.is_media(name) for name in rows[KEY][:1000].to_pylist() if name]
    return _Table(file, rows.replace_schema_metadata(), tally) if 2 * sum(named) >= len(named) else None


def _match(table: _Table, first: int, media: set[str], positions: dict[str, int], reading: Reading) -> list[Unjoined]:
    """Add the table's rows to `positions`, counting from `first`, and return its bad rows."""
    path, unit = str(table.file.path), table.tally.units[0]
    prefix = table.file.name.removesuffix(posixpath.basename(table.file.name))
    faults: dict[int, tuple[str, str]] = {}
    for row, given in enumerate(table.rows[KEY].to_pylist()):
        if not given:
            faults[row] = f"the row has no `{KEY}`", "Fill it in"
            continue
        if (name := prefix + given) not in media:
            name = posixpath.normpath(posixpath.join(prefix, given.replace("\\", "/")))
        if name not in media:
            cure = "Add the file, correct its path, which starts at this file's folder, remove the row"
            faults[row] = f"`{KEY}` is {given!r}, and the source has no such image or sound", cure
        elif positions.setdefault(name, first + row) != first + row:
            faults[row] = f"an earlier row has the same file, {given!r}", "Remove one of the rows"
    lines = origins.gathered(table.tally).locate(np.array(list(faults), np.int64))[1].tolist()
    bad = [Unjoined(path, unit, line, *fault) for line, fault in zip(lines, faults.values(), strict=True)]
    undecoded = undecodable(reading)
    for _, line, why in table.tally.rejected:
        bad.append(Unjoined(path, unit, line, why, undecoded.cure if why == undecoded.problem else "Correct it"))
    return sorted(bad)


def _combined(tables: list[_Table]) -> pa.RecordBatch:
    """A column that some files lack is null in their rows."""
    schema = tables[0].rows.schema
    for table in tables[1:]:
        try:
            schema = pa.unify_schemas([schema, table.rows.schema], promote_options="permissive")
        except pa.ArrowException as error:
            problem = f"its columns do not fit those of {tables[0].file.path} ({error})"
            raise InputError(table.file.path, problem, "Give each column one type in all metadata files") from None
    whole = pa.concat_tables([table.rows for table in tables], promote_options="permissive")
    batch = pa.RecordBatch.from_arrays([column.combine_chunks() for column in whole.columns], schema=whole.schema)
    return batch.drop_columns([KEY])
