"""Takes documents or records from Arrow batches, whichever kind of file they came from."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core import features
from shardsmith.core.column_names import FIELD_NAMES
from shardsmith.core.errors import InputError
from shardsmith.sources import blocks, columns, nested, origins
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import RECORD_BLOCK, TEXT_BLOCK, Reading, Tally
from shardsmith.sources.faults import Faults, RecordError, misfit, no_such_field, not_a_string
from shardsmith.sources.image_check import require_whole
from shardsmith.sources.spaces import Positions


class Pick(NamedTuple):
    """A column to take from a file."""

    name: str
    keys: list[str]
    type: pa.DataType
    as_json: bool = False
    """The keys are then empty if the file lacks the column."""
    constant: str | None = None
    """The value of every row, where there are no keys."""
    image_bytes: list[str] | None = None
    """The keys of the bytes to check, if it has those of a column that `datasets` has marked as images."""


def selected_schema(present: pa.Schema, name: str, reading: Reading) -> pa.Schema:
    """Without `columns`, it keeps the file's features."""
    with blaming(name):
        schema = pa.schema([(pick.name, pick.type) for pick in _selected(present, reading)])
    return schema if reading.columns else features.noting(schema, features.of(present))


def picks_of(present: pa.Schema, schema: pa.Schema | None, name: str, reading: Reading) -> list[Pick]:
    """What to take from a file: the text, or the columns of `schema`. An error if the file as a whole does not fit."""
    with blaming(name):
        if schema is None:
            return [_text_pick(present, reading)]
        picks = _record_picks(present, schema, reading)
    images = {name: [name, "bytes"] for name in _image_columns(present)}
    return [
        pick._replace(image_bytes=images.get(pick.keys[0])) if pick.keys and pick.keys[1:] in ([], ["bytes"]) else pick
        for pick in picks
    ]


def _image_columns(present: pa.Schema) -> list[str]:
    names = [name for name, feature in features.of(present).items() if features.is_image(feature)]
    return [name for name in names if (own := columns.resolve(present, f"{name}.bytes")) and columns.is_binary(own[1])]


def conformed(batch: pa.RecordBatch, schema: pa.Schema, name: str, reading: Reading) -> pa.RecordBatch:
    """For batches that a reader has built itself, whose rows need no checks."""
    picks = picks_of(batch.schema, schema, name, reading)
    with blaming(name):
        return pa.RecordBatch.from_arrays([converted(batch, pick) for pick in picks], schema=schema)


def read(
    batches: Iterable[pa.RecordBatch], picks: list[Pick], schema: pa.Schema | None, faults: Faults
) -> Iterator[pa.RecordBatch]:
    """The blocks of one span."""
    row, tally = 0, faults.tally
    for batch in batches:
        for part in slices(batch, block_size(faults.reading)):
            for first, arrays in _sound(part, picks, row, faults):
                places = faults.place + first + 1 + np.arange(len(arrays[0]))
                yield from blocks_of(arrays, places, schema, faults.reading, tally)
            row += part.num_rows
    tally.lines += row


def blocks_of(
    arrays: list[pa.Array], places: Positions, schema: pa.Schema | None, reading: Reading, tally: Tally
) -> Iterator[pa.RecordBatch]:
    """Count sound rows, and make blocks of them: of records, or of the documents in the one array."""
    if schema is not None:
        tally.read += len(arrays[0])
        origins.note(tally, places)
        yield from slices(pa.RecordBatch.from_arrays(arrays, schema=schema), RECORD_BLOCK)
    elif len(arrays[0]):
        yield from blocks.documents(*blocks.stretches(arrays[0]), places, reading.shard_size, tally)


def repeated(text: str | None, count: int, type: pa.DataType) -> pa.Array:
    """Return a column that a file does not store: nulls, or one text in every row."""
    return pa.nulls(count, type) if text is None else pa.repeat(array_of([text], type)[0], count)


def block_size(reading: Reading) -> int:
    return RECORD_BLOCK if reading.text is None else TEXT_BLOCK


def weight_of(batch: pa.RecordBatch) -> int:
    """The bytes that a batch holds, as it was read from a file."""
    try:
        return int(batch.nbytes)
    except pa.ArrowTypeError:  # pyarrow 19 cannot tell which bytes a string view refers to
        return int(batch.get_total_buffer_size())


def slices(batch: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
    rows = batch.num_rows
    step = max(1, -(-rows // max(1, round(weight_of(batch) / size))))
    return (batch.slice(start, step) for start in range(0, rows, step))


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Report a fault as one of the whole file, which cannot be skipped."""
    try:
        yield
    except RecordError as error:
        raise InputError(name, error.problem, error.cure) from None


@contextmanager
def decoding(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:  # the last for names
        problem = f"is damaged, cut short or not {kind} ({str(error).strip().rstrip('.')})"
        raise InputError(name, problem, "Download or write it again") from error


def _find(present: pa.Schema, name: str, path: str, reading: Reading) -> Pick:
    if path == FIELD_NAMES:
        return Pick(name, [], pa.large_string(), as_json=True, constant=json.dumps(present.names))
    if (found := columns.resolve(present, path)) is None and reading.may_lack(name):
        return Pick(name, [], pa.large_string(), as_json=True)
    if found is None:
        raise no_such_field(path, columns.paths_of(present), reading)
    if name in (reading.as_json or ()):
        return Pick(name, found[0], pa.large_string(), as_json=True)
    return Pick(name, *found)


def _selected(present: pa.Schema, reading: Reading) -> list[Pick]:
    if reading.columns:
        return [_find(present, name, path, reading) for name, path in reading.columns.items()]
    if len(set(present.names)) < len(present):
        raise RecordError("two columns have the same name", "Rename one, or leave both out with `columns:`")
    return [Pick(field.name, [field.name], columns.plain_type(field.type)) for field in present]


def _text_pick(present: pa.Schema, reading: Reading) -> Pick:
    assert reading.text is not None
    pick = _find(present, reading.text, reading.text, reading)
    if pa.types.is_null(pick.type):
        return pick._replace(type=pa.string())
    if not columns.is_string(pick.type):
        raise not_a_string(reading.text, str(pick.type), columns.paths_of(present), reading)
    return pick


def _record_picks(present: pa.Schema, schema: pa.Schema, reading: Reading) -> list[Pick]:
    found = {pick.name: pick for pick in _selected(present, reading)}
    for field in schema:
        if field.name not in found:
            raise misfit(field.name, f"this file lacks it, and has {', '.join(found)}")
        if extra := columns.extra_member(found[field.name].type, field.type, field.name):
            raise misfit(extra, "the schema lacks it")
        if not columns.may_cast(found[field.name].type, field.type):
            raise misfit(field.name, f"it is {found[field.name].type} here, not {field.type}")
    if others := [name for name in found if schema.get_field_index(name) < 0]:
        raise misfit(others[0], "the schema lacks it")
    return [found[field.name]._replace(type=field.type) for field in schema]


def converted(batch: pa.RecordBatch, pick: Pick) -> pa.Array:
    if not pick.keys:
        return repeated(pick.constant, len(batch), pick.type)
    array = columns.extract(batch, pick.keys)
    try:
        array.validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowIndexError) as error:
        problem = "is not valid UTF-8" if "UTF8" in str(error) else f"is damaged ({error})"
        raise RecordError(f"the column `{pick.name}` {problem}", "Write the file again") from None
    for image in columns.extract(batch, pick.image_bytes) if pick.image_bytes else ():
        if image.is_valid:
            require_whole(image.as_py())
    if array.type == pick.type:
        return array
    if pick.as_json:
        return nested.column_as_json(array)
    try:
        return columns.with_members(array.cast(columns.plain_type(array.type)), pick.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        raise misfit(pick.name, str(error)) from None


def _sound(batch: pa.RecordBatch, picks: list[Pick], row: int, faults: Faults) -> Iterator[tuple[int, list[pa.Array]]]:
    """The first row and the picked columns of each run of good rows. Bad rows are found by halving."""
    try:
        arrays = [converted(batch, pick) for pick in picks]
    except RecordError as error:
        if batch.num_rows == 1:
            faults.reject(row + 1, error)
            return
    else:
        yield row, arrays
        return
    half = batch.num_rows // 2
    yield from _sound(batch.slice(0, half), picks, row, faults)
    yield from _sound(batch.slice(half), picks, row + half, faults)
