"""JSON Lines, a chunk at a time, by the fastest parser that is sure of it.

Strings are taken by `json_strings`, and other types by Arrow. A chunk that both decline is parsed line by line.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.json as pj

from shardsmith.core.arrays import numbers, valid
from shardsmith.core.column_names import FIELD_NAMES
from shardsmith.core.errors import InputError
from shardsmith.sources import blocks, columns, origins, streams, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import SCHEMA_SAMPLE, Reading, Tally
from shardsmith.sources.faults import Faults, RecordError
from shardsmith.sources.kinds.json import json_strings, json_values
from shardsmith.sources.kinds.json.json_strings import Parsed
from shardsmith.sources.spaces import Positions, is_utf8, line_ends_before, lines_of
from shardsmith.sources.streams import File
from shardsmith.sources.streams.seams import line_seams

_Value = TypeVar("_Value")
_Converter: TypeAlias = Callable[[File, Reading], Iterator[bytes]]
"""Gives a file of another kind as JSON Lines. Its lines are then called records."""
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_LONG_SAMPLE = 8 * SCHEMA_SAMPLE
"""How far the sample goes on for a field that has shown only nulls or empty arrays."""
_MOST_BRACKETS = 2000
"""Arrow infers types by recursion, and a line with fewer brackets than this cannot overflow its stack."""


def schema(file: File, reading: Reading, convert: _Converter | None = None) -> pa.Schema:
    rows: list[dict[str, Any]] = []
    errors: list[InputError] = []
    size, enough, tally = 0, SCHEMA_SAMPLE, Tally()
    faults = Faults(file.name, reading, tally, "record" if convert else "line", int)
    with faults.counting():
        for line in chain.from_iterable(map(_lines, streams.whole_lines(_chunks(file, reading, convert)))):
            tally.lines += 1
            try:
                rows += (json_values.selected(record, line, reading)[0] for record in json_values.parse(line, reading))
            except RecordError as error:
                errors = errors or [InputError(file.name, error.problem, error.cure, f"{faults.unit} {tally.lines}")]
            size += len(line)
            if size >= enough and (rows or errors):
                if size >= _LONG_SAMPLE or (rows and not columns.holds_null(json_values.infer(rows))):
                    break
                enough *= 2
    if errors and not rows:
        raise errors[0]
    if not any(rows):
        raise InputError(file.name, "has no record to take the columns from", "Leave it out of `input`")
    return pa.schema(json_values.infer(rows))


class ConvertingReader(NamedTuple):
    """Reads a kind of file that is first converted to JSON Lines."""

    convert: _Converter
    string_fields: Sequence[str]

    def schema(self, file: File, reading: Reading) -> pa.Schema:
        if not self.string_fields:
            return schema(file, reading, self.convert)
        return tables.selected_schema(pa.schema(dict.fromkeys(self.string_fields, pa.string())), file.name, reading)

    def read(
        self, files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None
    ) -> Iterator[pa.RecordBatch]:
        return read(files, reading, tally, schema, self.convert)


def as_line(record: Any, errors: str = "surrogateescape") -> bytes:
    """By default, bytes that did not decode are put back, so that their record is reported."""
    text = _ENCODER.encode(record)
    try:
        return text.encode(errors=errors) + b"\n"
    except UnicodeEncodeError:  # Any other lone surrogate becomes an escape, which the parser repairs.
        return text.encode(errors="backslashreplace") + b"\n"


def in_chunks(lines: Iterable[bytes]) -> Iterator[bytes]:
    held, size = [], 0
    for line in lines:
        held.append(line)
        if (size := size + len(line)) >= streams.CHUNK:
            yield b"".join(held)
            held, size = [], 0
    yield b"".join(held)


def read(
    files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None, convert: _Converter | None = None
) -> Iterator[pa.RecordBatch]:
    if len(files) > 1:
        contents = (b"".join(_chunks(file, reading, convert)) if convert else file.content() for file in files)
        joined, bases, _ = blocks.laid_out([text if text[-1:] in b"\n" else text + b"\n" for text in contents])
        if parsed := _parse([joined], reading, schema):
            tally.lines += parsed.line_count
            places = origins.in_bundle(files, line_ends_before(joined, bases), parsed.lines)
            yield from tables.blocks_of(parsed.arrays, places, schema, reading, tally)
            return
    for file in files:
        if seams := line_seams(file):
            start, stop = (seam.position for seam in seams)
            before = partial(streams.lines_before, file, start)
            faults = Faults(file.name, reading, tally, "record" if convert else "line", before, file.place)
            with faults.counting():
                for pieces in streams.line_pieces(_chunks(file, reading, convert, start, stop)):
                    yield from _read_chunk(pieces, schema, faults)


def _chunks(
    file: File, reading: Reading, convert: _Converter | None, start: int = 0, stop: int | None = None
) -> Iterator[bytes]:
    return convert(file, reading) if convert and not file.span.origin else streams.chunks(file, start, stop)


def _read_chunk(pieces: list[bytes | memoryview], schema: pa.Schema | None, faults: Faults) -> Iterator[pa.RecordBatch]:
    reading, tally = faults.reading, faults.tally
    if parsed := _parse(pieces, reading, schema):
        yield from tables.blocks_of(parsed.arrays, faults.next_place() + parsed.lines, schema, reading, tally)
        tally.lines += parsed.line_count
        return
    lines = _lines(b"".join(pieces))
    if schema is None:
        texts, places = _parse_lines(lines, faults, lambda record, _: json_values.text_of(record, reading))
        yield from blocks.documents(*blocks.laid_out(texts), places, reading.shard_size, tally)
    else:
        kind = pa.struct(schema)
        rows, places = _parse_lines(lines, faults, partial(_row, kind, reading))
        yield from tables.blocks_of(array_of(rows, kind).flatten(), places, schema, reading, tally)
    tally.lines += len(lines)


def _lines(chunk: bytes) -> list[bytes]:
    return chunk.removesuffix(b"\n").split(b"\n")


def _parse_lines(
    lines: list[bytes], faults: Faults, take: Callable[[dict[str, Any], bytes], tuple[_Value, bool]]
) -> tuple[list[_Value], Positions]:
    """What `take` makes of the sound records, and their places."""
    values, kept = [], []
    for number, line in enumerate(lines, faults.counted() + 1):
        try:
            records = json_values.parse(line, faults.reading)
        except RecordError as error:
            faults.reject(number, error)
            continue
        for record in records:
            try:
                value, repaired = take(record, line)
            except RecordError as error:
                faults.reject(number, error)
                continue
            values.append(value)
            kept.append(number)
            faults.tally.repaired += repaired
    return values, faults.place + np.array(kept, np.int64)


def _row(kind: pa.DataType, reading: Reading, record: dict[str, Any], line: bytes) -> tuple[dict[str, Any], bool]:
    row, repaired = json_values.selected(record, line, reading)
    return json_values.fitted(row, kind, ""), repaired


def _parse(pieces: list[bytes | memoryview], reading: Reading, schema: pa.Schema | None) -> Parsed | None:
    """The wanted columns; None unless sure to be what parsing line by line would give."""
    paths, names = reading.columns or {}, reading.as_json or ()
    as_json = {paths[name] for name in names} - {path for name, path in paths.items() if name not in names}
    parsed = json_strings.parse(pieces, _named_paths(reading, schema), reading.optional or (), as_json)
    if parsed and FIELD_NAMES in paths.values():
        return _with_field_names(parsed, b"".join(pieces), [path for path, _ in _named_paths(reading, schema)], reading)
    if parsed or reading.as_json:
        return parsed
    return _parse_chunk(b"".join(pieces), reading, schema)


def _with_field_names(parsed: Parsed, chunk: bytes, paths: list[str], reading: Reading) -> Parsed | None:
    """The scanner sees only the fields that it is asked for, so each record is parsed whole for the others' names."""
    lines = _lines(chunk)
    try:
        names = [json_values.field_names(json_values.parse(lines[own], reading)[0]) for own in parsed.lines.tolist()]
    except RecordError:
        return None
    parsed.arrays[paths.index(FIELD_NAMES)] = array_of(names, pa.large_string())
    return parsed


def _parse_chunk(chunk: bytes, reading: Reading, schema: pa.Schema | None) -> Parsed | None:
    starts, stops = lines_of(chunk)
    lines = _object_lines(chunk, starts, stops)
    if lines is None or not len(lines) or not is_utf8(chunk):
        return None
    named = _named_paths(reading, schema)
    wanted = [(path.split("."), kind) for path, kind in named] or [([f.name], f.type) for f in schema or ()]
    if (arrays := _parse_with_arrow(chunk, wanted, only=not named)) is None or len(arrays[0]) != len(lines):
        return None
    if any(map(_may_be_rounded, arrays)):
        return None
    for (path, _), array in zip(named, arrays, strict=False):
        if not array.null_count or ("." not in path and path in (reading.optional or ())):
            continue
        nulls = lines[~valid(array)]  # Arrow gives null for a missing field too
        if not all(_is_null(chunk[starts[line] : stops[line]], path, reading) for line in nulls.tolist()):
            return None
    return Parsed(arrays, lines, len(starts))


def _named_paths(reading: Reading, schema: pa.Schema | None) -> list[tuple[str, pa.DataType]]:
    """The fields that the config names, and that every record must therefore have."""
    if schema is None:
        assert reading.text is not None
        return [(reading.text, pa.large_string())]
    return [(reading.columns[field.name], field.type) for field in schema] if reading.columns else []


def _object_lines(chunk: bytes, starts: Positions, stops: Positions) -> Positions | None:
    """The lines that are not blank, if each starts with { and ends with }.

    No object can then span two lines, so as many rows as lines means one object on each.
    """
    codes = np.frombuffer(chunk, np.uint8)
    if not len(codes):
        return None
    lasts = stops - 1 - (codes[stops - 1] == ord("\r"))
    filled = lasts >= starts
    braced = (codes[starts] == ord("{")) & (codes.take(lasts, mode="clip") == ord("}"))
    for line in np.flatnonzero(filled & ~braced).tolist():
        content = chunk[starts[line] : stops[line]].strip(b" \t\r")
        if content and not (content.startswith(b"{") and content.endswith(b"}")):
            return None
        filled[line] = bool(content)
    return np.flatnonzero(filled)


def _parse_with_arrow(chunk: bytes, wanted: list[tuple[list[str], pa.DataType]], only: bool) -> list[pa.Array] | None:
    """`only` refuses other fields. Those within a wanted object are refused in any case, not silently lost."""
    others = "error" if only else "infer" if any(columns.holds_struct(kind) for _, kind in wanted) else "ignore"
    if others == "infer" and _most_brackets(chunk) > _MOST_BRACKETS:
        return None
    options = pj.ParseOptions(explicit_schema=pa.schema(_nested(wanted)), unexpected_field_behavior=others)
    try:
        table = pj.read_json(pa.BufferReader(chunk), pj.ReadOptions(False, len(chunk) + 1), options)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowCapacityError):
        return None
    batches = table.combine_chunks().to_batches()
    if len(batches) != 1 or not all(_leads_to(table.schema, keys, kind) for keys, kind in wanted):
        return None
    return [columns.extract(batches[0], keys) for keys, _ in wanted]


def _most_brackets(chunk: bytes) -> int:
    """On any one line."""
    codes = np.frombuffer(chunk, np.uint8)
    brackets = np.flatnonzero((codes == ord("[")) | (codes == ord("{")))
    return int(np.diff(np.searchsorted(brackets, lines_of(chunk)[1]), prepend=0).max())


def _nested(wanted: list[tuple[list[str], pa.DataType]]) -> list[tuple[str, pa.DataType]]:
    fields = []
    by_name: dict[str, list[tuple[list[str], pa.DataType]]] = {}
    for keys, kind in wanted:
        by_name.setdefault(keys[0], []).append((keys[1:], kind))
    for name, below in by_name.items():
        whole = [kind for keys, kind in below if not keys]
        fields.append((name, whole[0] if whole else pa.struct(_nested(below))))
    return fields


def _leads_to(schema: pa.Schema, keys: list[str], kind: pa.DataType) -> bool:
    with suppress(RecursionError):  # pyarrow 19 infers types of any depth
        return columns.resolve(schema, ".".join(keys)) == (keys, kind)
    return False


def _may_be_rounded(array: pa.Array) -> bool:
    """Whether it holds a float so large that Arrow may have made it of a whole number with more digits."""
    if pa.types.is_struct(array.type):
        return any(map(_may_be_rounded, array.flatten()))
    if columns.is_list(array.type):
        return _may_be_rounded(array.values)
    if array.type != pa.float64() or not len(array):
        return False
    return bool((np.abs(numbers(array)) >= 2**53).any())


def _is_null(line: bytes, path: str, reading: Reading) -> bool:
    with suppress(RecordError):
        return json_values.lookup(json_values.parse(line, reading)[0], path, reading) is None
    return False
