"""A WebDataset tar. A sample is a record, with its `__key__` and a field for each suffix of its members."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise, takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core.errors import InputError
from shardsmith.sources import blocks, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import LONGEST_RECORD, SCHEMA_SAMPLE, Reading, Stamp, Tally, stamped
from shardsmith.sources.faults import Faults, RecordError, undecodable
from shardsmith.sources.kinds.json import json_values
from shardsmith.sources.listing import splits
from shardsmith.sources.listing.archives import samples
from shardsmith.sources.listing.archives.samples import Field
from shardsmith.sources.streams import File, contents

KEY = "__key__"
_TEXTS, _NUMBERS = {"txt", "text", "transcript"}, {"cls", "cls2", "index", "inx", "id"}
_MOST_SAMPLED = 1000


def ranges(file: File, reading: Reading) -> list[tuple[int, int]]:
    """Of the plain tar, between samples, and of at most `shard_size` unless one sample is larger."""
    bounds, end = [0], 0
    for sample in samples.samples(stamped(file.span.path)):
        if end and sample[-1].offset + sample[-1].size - bounds[-1] > reading.shard_size:
            bounds.append(sample[0].header)
        end = sample[-1].offset + sample[-1].size
    return list(pairwise([*bounds, end]))


def schema(file: File, reading: Reading) -> pa.Schema:
    tar, rows = stamped(file.span.path), []
    faults = Faults(file.name, reading, Tally(), "record", int)
    for number, sample in enumerate(islice(samples.samples(tar), _MOST_SAMPLED), 1):
        try:
            rows.append(_row(tar, sample, reading))
        except RecordError as error:
            faults.reject(number, error)
        if rows and sample[-1].offset > SCHEMA_SAMPLE:
            break
    if not rows:
        raise InputError(file.name, faults.tally.rejected[0].reason, "Correct it, or the fields that the config names")
    return pa.schema(json_values.infer(rows))


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    kind = None if schema is None else pa.struct(schema)
    for file in files:
        tar, (start, stop) = stamped(file.span.path), file.span[1:3]
        faults = Faults(file.name, reading, tally, "record", partial(_count_before, tar, start), file.place)
        values: list[Any] = []
        places, size = [], 0
        for sample in _until(samples.samples(tar, start), stop):
            splits.require_same(file.name, sample[0].key, reading)
            try:
                if kind is None:
                    values.append(_text(tar, sample, reading))
                else:
                    values.append(json_values.fitted(_row(tar, sample, reading), kind, ""))
                places.append(faults.next_place())
            except RecordError as error:
                faults.reject(faults.counted() + 1, error)
            tally.lines += 1
            if (size := size + sum(field.size + 512 for field in sample)) > tables.block_size(reading):
                yield from _blocks(values, places, schema, reading, tally)
                values, places, size = [], [], 0
        yield from _blocks(values, places, schema, reading, tally)


def _until(given: Iterable[list[Field]], stop: int | None) -> Iterable[list[Field]]:
    return given if stop is None else takewhile(lambda sample: sample[0].header < stop, given)


def _count_before(tar: Stamp, start: int) -> int:
    return sum(1 for _ in _until(samples.samples(tar), start))


def _blocks(
    values: list[Any], places: list[int], schema: pa.Schema | None, reading: Reading, tally: Tally
) -> Iterator[pa.RecordBatch]:
    if schema is None:
        return blocks.documents(*blocks.laid_out(values), np.array(places, np.int64), reading.shard_size, tally)
    columns = array_of(values, pa.struct(schema)).flatten()
    return tables.blocks_of(columns, np.array(places, np.int64), schema, reading, tally)


def _text(tar: Stamp, sample: list[Field], reading: Reading) -> bytes:
    """The usual name of a sample's text stands in for the default of the key `text`."""
    if reading.text == "text" and any(field.name == "txt" for field in sample):
        reading = replace(reading, text="txt")
    return json_values.text_of(_record(tar, sample, [reading.text or ""], reading), reading)[0]


def _row(tar: Stamp, sample: list[Field], reading: Reading) -> dict[str, Any]:
    record = _record(tar, sample, list((reading.columns or {}).values()), reading)
    return json_values.selected(record, b"", reading)[0]


def _record(tar: Stamp, sample: list[Field], paths: list[str], reading: Reading) -> dict[str, Any]:
    """Only the members that the paths lead into are read, or all if there is no path."""
    record: dict[str, Any] = {KEY: sample[0].key.encode(errors="backslashreplace").decode()}
    for field in sample:
        name = field.name.encode(errors="backslashreplace").decode()
        if name in record or field.size > LONGEST_RECORD:
            problem = "occurs twice" if name in record else f"is larger than {LONGEST_RECORD >> 20} MiB"
            raise RecordError(f"the member {record[KEY]}.{name} {problem}", "Write the tar without it")
        is_wanted = not paths or any(f"{path}.".startswith(f"{name}.") for path in paths)
        record[name] = _value(name, contents.plain(tar)(field.offset, field.size), reading) if is_wanted else None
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
