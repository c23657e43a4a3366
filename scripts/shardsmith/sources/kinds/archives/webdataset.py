"""A WebDataset tar. A sample is a record, with its `__key__` and a field for each suffix of its members."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core.errors import InputError
from shardsmith.sources import blocks, names, registry, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import LONGEST_RECORD, SCHEMA_SAMPLE, Reading, Tally, stamped
from shardsmith.sources.faults import Faults, RecordError, undecodable
from shardsmith.sources.kinds.archives import tar_parts
from shardsmith.sources.kinds.json import json_values
from shardsmith.sources.kinds.media import MediaKind
from shardsmith.sources.listing import splits
from shardsmith.sources.listing.archives import samples
from shardsmith.sources.listing.archives.samples import Field, Sample
from shardsmith.sources.streams import File, contents
from shardsmith.sources.streams.contents import Content

KEY = "__key__"
_TEXTS, _NUMBERS = {"txt", "text", "transcript"}, {"cls", "cls2", "index", "inx", "id"}
_MOST_SAMPLED = 1000


def schema(file: File, reading: Reading) -> pa.Schema:
    """Take the types from the first samples, and from the first that has each further member."""
    tar, rows = stamped(file.span.path), list[dict[str, Any]]()
    faults = Faults(file.name, reading, Tally(), "record", int)
    surveyed = tar_parts.surveyed(tar)
    members = dict.fromkeys(_name(field) for sample in surveyed for field in sample)
    unseen, size = set(members), 0
    for number, sample in enumerate(surveyed, 1):
        is_first = not rows or (number <= _MOST_SAMPLED and size <= SCHEMA_SAMPLE)
        if is_first or not unseen.isdisjoint(map(_name, sample)):
            size += sum(field.size + 512 for field in sample)
            try:
                record = _record(contents.plain(tar), sample, _paths(reading), reading, members, is_checked=False)
                rows.append(json_values.selected(record, b"", reading)[0])
                unseen.difference_update(map(_name, sample))
            except RecordError as error:
                if is_first:
                    faults.reject(number, error)
    if not rows:
        raise InputError(file.name, faults.tally.rejected[0].reason, "Correct it, or the fields that the config names")
    paths = reading.columns or {}
    return pa.schema(_typed(field, paths.get(field.name, field.name)) for field in json_values.infer(rows))


def _typed(field: pa.Field, path: str) -> pa.Field:
    """A member that no sample here has gets the type of its suffix."""
    suffix = path.rpartition(".")[2]
    if not pa.types.is_null(field.type) or "json" in path.split(".") or not _is_usual(suffix):
        return field
    return field.with_type(pa.string() if suffix in _TEXTS else pa.int64() if suffix in _NUMBERS else pa.binary())


def _is_usual(suffix: str) -> bool:
    return suffix in _TEXTS or suffix in _NUMBERS or suffix in samples.USUAL or names.is_media(f".{suffix}")


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    kind = None if schema is None else pa.struct(schema)
    for file in files:
        tar, (start, stop) = stamped(file.span.path), file.span[1:3]
        faults = Faults(file.name, reading, tally, "record", partial(tar_parts.count_before, tar, start), file.place)
        values: list[Any] = []
        places, size = [], 0
        paths = _paths(reading) if schema is not None else [reading.text or "", *["txt"] * (reading.text == "text")]
        # The schema vouches for the paths, so any sample may lack their members.
        members = {_name(field) for field in tar_parts.first_members(tar)} if schema is None else paths
        is_glance = stop is None and (tally.limit is not None or tar[1] > reading.shard_size)
        for content, sample in tar_parts.read(tar, start, stop, partial(_is_wanted, paths), is_glance):
            splits.require_same(file.name, sample[0].key, reading)
            try:
                record = _record(content, sample, paths, reading, members)
                if kind is None:
                    values.append(_text(record, reading))
                else:
                    values.append(_fitted(json_values.selected(record, b"", reading)[0], kind))
                places.append(faults.next_place())
            except RecordError as error:
                faults.reject(faults.counted() + 1, error)
            tally.lines += 1
            if (size := size + sum(field.size + 512 for field in sample)) > tables.block_size(reading):
                yield from _blocks(values, places, schema, reading, tally)
                values, places, size = [], [], 0
        yield from _blocks(values, places, schema, reading, tally)


def _blocks(
    values: list[Any], places: list[int], schema: pa.Schema | None, reading: Reading, tally: Tally
) -> Iterator[pa.RecordBatch]:
    if schema is None:
        return blocks.documents(*blocks.laid_out(values), np.array(places, np.int64), reading.shard_size, tally)
    columns = array_of(values, pa.struct(schema)).flatten()
    return tables.blocks_of(columns, np.array(places, np.int64), schema, reading, tally)


def _text(record: dict[str, Any], reading: Reading) -> bytes:
    """The usual name of a sample's text stands in for the default of the key `text`."""
    if reading.text == "text" and "txt" in record and (record["txt"] is not None or "text" not in record):
        reading = replace(reading, text="txt")
    return json_values.text_of(record, reading)[0]


def _fitted(row: dict[str, Any], kind: pa.StructType) -> Any:
    try:
        return json_values.fitted(row, kind, "")
    except RecordError:
        if late := next((name for name in row if kind.get_field_index(name) < 0), None):
            problem = f"the member .{late} is in none of the samples that gave the columns"
            raise RecordError(problem, "List the members that you want in `columns:`") from None
        raise


def _paths(reading: Reading) -> list[str]:
    return list((reading.columns or {}).values())


def _name(field: Field) -> str:
    return field.name.lower().encode(errors="backslashreplace").decode()


def _is_wanted(paths: list[str], field: Field) -> bool:
    """Only the members that the paths lead into are read, or all if there is no path."""
    return field.size <= LONGEST_RECORD and (not paths or any(_leads_into(path, _name(field)) for path in paths))


def _leads_into(path: str, name: str) -> bool:
    return f"{path}.".startswith(f"{name}.")


def _record(
    content: Content,
    sample: Sample,
    paths: list[str],
    reading: Reading,
    known: Collection[str],
    is_checked: bool = True,
) -> dict[str, Any]:
    """A path into a member that the sample lacks gives null, if that member is `known` or has a usual suffix."""
    record: dict[str, Any] = {KEY: sample[0].key.encode(errors="backslashreplace").decode()}
    for field in sample:
        name = _name(field)
        if name in record or field.size > LONGEST_RECORD:
            problem = "occurs twice" if name in record else f"is larger than {LONGEST_RECORD >> 20} MiB"
            raise RecordError(f"the member {record[KEY]}.{name} {problem}", "Write the tar without it")
        record[name] = _value(name, content(field.offset, field.size), reading) if _is_wanted(paths, field) else None
        if (
            is_checked
            and record[name] is not None
            and isinstance(kind := registry.with_suffix(field.suffix), MediaKind)
        ):
            try:
                kind.examine(record[name])
            except RecordError as error:
                raise RecordError(f"in the member {record[KEY]}.{name}, {error.problem}", error.cure) from None
    for path in paths:
        if not any(_leads_into(path, name) for name in record):
            is_usual = path.startswith("json.") or (path != "text" and _is_usual(path.rpartition(".")[2]))
            if (is_usual and reading.text is None) or any(_leads_into(path, name) for name in known):
                record[path] = None
    return record


def _value(name: str, content: bytes, reading: Reading) -> Any:
    suffix = name.rpartition(".")[2]
    try:
        if suffix == "json":
            whole = b'{"value":%b}' % content.removeprefix(b"\xef\xbb\xbf")
            record = json_values.parse(whole, reading)[0]
            return json_values.selected(record, whole, replace(reading, columns=None))[0]["value"]
        if suffix in _TEXTS:
            return content.decode(reading.encoding or "utf-8-sig")
        return int(content) if suffix in _NUMBERS else content
    except UnicodeError:
        raise undecodable(reading) from None
    except ValueError:
        raise RecordError(f"the member .{name} is not a whole number", "Correct it") from None
