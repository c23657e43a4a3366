"""Reads CSV and TSV. Arrow parses every record; a row that is not standard CSV is first rewritten or rejected.

No byte says whether it lies within quotes, so a large file is copied once with a mark before each row, and cut there.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pcsv

from shardsmith.core.column_names import FIELD_NAMES
from shardsmith.core.errors import InputError
from shardsmith.sources import columns, streams, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import SCHEMA_SAMPLE, Reading, Tally
from shardsmith.sources.faults import Faults, RecordError, misfit, undecodable
from shardsmith.sources.kinds.csv.csv_dialect import filled_width
from shardsmith.sources.kinds.csv.csv_header import Header, find_header
from shardsmith.sources.spaces import Positions, count_line_ends, is_utf8, line_ends_before
from shardsmith.sources.streams import File
from shardsmith.sources.streams.seams import mark_seams

_MARK, _INVALID = b"\xfe", b"\xff"
"""Two bytes that never occur in UTF-8."""
_FEW_COLUMNS = 32
_NUMBERS = {
    pa.int64(): re.compile(rb"-?(?:0|[1-9][0-9]{0,17})"),
    pa.float64(): re.compile(rb"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|NaN|nan|-?inf"),
}


def schema(file: File, reading: Reading) -> pa.Schema:
    sample, complete = sample_of(file)
    if (header := find_header(sample, complete, file.name, reading)) is None:
        raise InputError(file.name, "has no record to take the columns from", "Leave it out of `input`")
    rows = header.dialect.partial_row.findall(sample)[header.row + 1 : None if complete else -1]
    width = len(header.names)
    split = (header.dialect.cells(row) for row in rows if not header.is_repeated_in(row))
    table = [cells for cells in split if len(cells) >= width]
    with tables.blaming(file.name):
        paths = reading.columns or {name: name for name in header.names}
        picked = {name: header.column(path, reading) for name, path in paths.items()}
    return pa.schema({name: _infer([cells[index] for cells in table]) for name, index in picked.items()})


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    for file in files:
        if (header := find_header(*sample_of(file), file.name, reading)) and (seams := mark_seams(file, _MARK)):
            start, stop = (seam.position for seam in seams)
            faults = Faults(file.name, reading, tally, "line", partial(streams.lines_before, file, start), file.place)
            parser = _Parser(header, schema, faults)
            with faults.counting():
                for preamble, rows in _rows(header, _text(file, start, stop), start <= file.begin):
                    tally.lines += preamble.count(b"\n")
                    yield from parser.blocks(rows)


def converted(file: File, reading: Reading) -> Iterator[bytes]:
    """Yield the file's text with a mark before each row below the header."""
    if (header := find_header(*sample_of(file), file.name, reading)) is None:
        return
    tally = Tally()
    with Faults(file.name, reading, tally, "line", int).counting():
        for preamble, rows in _rows(header, (chunk.replace(_MARK, _INVALID) for chunk in _text(file)), True):
            yield (chunk := _MARK.join([preamble, *rows]))
            tally.lines += count_line_ends(chunk)


def _text(file: File, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    chunks = streams.chunks(file, start, stop)
    return (chunk.replace(_MARK, b"") for chunk in chunks) if file.span.origin else streams.with_any_line_end(chunks)


def _rows(header: Header, chunks: Iterable[bytes], from_start: bool) -> Iterator[tuple[bytes, list[bytes]]]:
    """Yield for each chunk its text up to the end of the header, and its rows below the header."""
    skip = header.row + 1 if from_start else 0
    for rows in header.dialect.rows(streams.whole_lines(chunks)):
        yield b"".join(rows[:skip]), rows[skip:]
        skip = max(0, skip - len(rows))


def sample_of(file: File) -> tuple[bytes, bool]:
    """Return the first lines, and whether they are the whole file."""
    sample = b""
    for chunk in _text(file):
        if len(sample := sample + chunk) > SCHEMA_SAMPLE:
            return sample[:SCHEMA_SAMPLE] + b"\n", False
    return sample.removesuffix(b"\n") + b"\n", True


def _infer(cells: list[bytes]) -> pa.DataType:
    """Choose a numeric type only where nothing is lost. Arrow's own inference would read 007 as 7."""
    filled = list(filter(None, cells))
    return next((kind for kind, form in _NUMBERS.items() if filled and all(map(form.fullmatch, filled))), pa.string())


class _Parser:
    """Turns the rows of one span into blocks, and counts their lines."""

    def __init__(self, header: Header, schema: pa.Schema | None, faults: Faults) -> None:
        self.header, self.schema, self.faults = header, schema, faults
        self.dialect, self.width = header.dialect, len(header.names)
        reading = faults.reading
        paths = reading.columns or {}
        wanted = pa.schema({reading.text: pa.string()}) if schema is None else schema
        self.fields = pa.schema(
            own for own in wanted if not reading.may_lack(own.name) or header.matches(paths[own.name])
        )
        with tables.blaming(faults.file):
            self.picked = [header.column(paths.get(name, name), reading) for name in self.fields.names]
            others = [header.names[index] for index in sorted(set(range(self.width)).difference(self.picked))]
            if others and schema is not None and not reading.columns:
                raise misfit(others[0], "the schema lacks it")
        self.constants = {name: json.dumps(others) for name, path in paths.items() if path == FIELD_NAMES}

    def blocks(self, rows: list[bytes]) -> Iterator[pa.RecordBatch]:
        """Yield the blocks of consecutive rows. Bad rows are found by bisection."""
        data, tally = b"".join(rows), self.faults.tally
        lines = count_line_ends(data)
        try:
            if not is_utf8(data):
                raise undecodable(self.faults.reading)
            if lines > len(rows) and self.dialect.delimiter == b"\t" and self.header.cells[1:]:
                _refuse_ambiguous_tsv(rows, len(self.header.cells))
            arrays, starts = self._parse(rows, data)
        except RecordError as error:
            if len(rows) > 1:
                yield from self.blocks(rows[: len(rows) // 2])
                yield from self.blocks(rows[len(rows) // 2 :])
                return
            self.faults.reject(self.faults.counted() + 1, error)
        else:
            if arrays:
                places = self.faults.next_place() + line_ends_before(data, starts)
                yield from tables.blocks_of(arrays, places, self.schema, self.faults.reading, tally)
        tally.lines += lines

    def _parse(self, rows: list[bytes], data: bytes) -> tuple[list[pa.Array], Positions]:
        """Return the picked columns, and where each record starts in `data`, which is the rows joined."""
        # Arrow needs rows of one width, and some writers end every row but the header with a delimiter.
        padding = len(self.header.cells) - self.width
        padding += bool(rows) and len(self.dialect.cells(rows[-1])) == len(self.header.cells) + 1
        is_standard, lengths = self.header.standard_rows(padding).fullmatch, _lengths(rows)
        starts = lengths.cumsum() - lengths
        if not is_standard(data):
            rows = [row if is_standard(row) else self._rewrite(row, padding) for row in rows]
            data, lengths = b"".join(rows), _lengths(rows)
        if not len(starts := starts[lengths > 1]):
            return [], starts
        cells = _read_csv(data, self.dialect.delimiter, self.width + padding, self.picked)
        found = dict(zip(self.fields.names, map(_cast, cells, self.fields), strict=True))
        wanted = self.schema or self.fields
        for own in wanted:
            if own.name not in found:
                found[own.name] = tables.repeated(self.constants.get(own.name), len(starts), own.type)
        return [found[name] for name in wanted.names], starts

    def _rewrite(self, row: bytes, padding: int) -> bytes:
        """Return the row as standard CSV, or an empty line if it is blank or repeats the header."""
        cells, delimiter = self.dialect.cells(row, strict=True), self.dialect.delimiter
        filled = filled_width(cells)
        if not filled or (self.width > 1 and self.header.is_repeated_in(row)):
            return b"\n"
        if not filled <= self.width <= len(cells):
            raise RecordError(
                f"the header has {self.width} cells and this row has {len(cells)}",
                f"Put quotes around a cell that holds {delimiter.decode()!r} or a line end",
            )
        quoted = _INVALID.join(cells[: self.width]).replace(b'"', b'""').replace(_INVALID, b'"%b"' % delimiter)
        return b'"%b"%b\n' % (quoted, delimiter * padding)


def _lengths(rows: list[bytes]) -> Positions:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def _read_csv(data: bytes, delimiter: bytes, width: int, picked: list[int]) -> list[pa.Array]:
    """Parse standard CSV into columns of strings."""
    names = list(map(str, range(width)))
    # For each column of plain strings Arrow reserves as much memory as all of the data takes.
    is_wide = len(picked) > _FEW_COLUMNS
    wanted = {names[index]: pa.dictionary(pa.int32(), pa.string()) if is_wide else pa.string() for index in picked}
    table = pcsv.read_csv(
        # Arrow drops a U+FEFF at the very start, and version 21 misses a quote or delimiter soon after a NUL.
        pa.BufferReader(b"\n" + data.replace(b"\0", _INVALID)),
        pcsv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=names),
        pcsv.ParseOptions(delimiter=delimiter.decode(), newlines_in_values=True),
        pcsv.ConvertOptions(check_utf8=False, column_types=wanted, include_columns=list(wanted)),
    )
    arrays = [table[names[index]].combine_chunks() for index in picked]
    arrays = [array.dictionary_decode() for array in arrays] if is_wide else arrays
    return [pc.replace_substring(array, _INVALID, b"\0") for array in arrays] if b"\0" in data else arrays


def _refuse_ambiguous_tsv(rows: list[bytes], width: int) -> None:
    """Refuse quotes around lines that are each a full row, unless all but the first are indented with a tab."""
    rest = rb"(?:\t[^\t\n]*+){%d}\n++" % (width - 1)
    ambiguous = re.compile(rb"(?=(?s:.*?)\n[^\t\n])(?:[^\t\n]*+%b){2,}+" % rest)
    if any(map(ambiguous.fullmatch, rows)):
        raise RecordError(
            "a cell starts with a quote that closes on a later line, but each of these lines is also a full row",
            "Save the table as CSV or JSON Lines, which leave no doubt",
        )


def _cast(cells: pa.Array, field: pa.Field) -> pa.Array:
    """Convert strings to the field's type. An empty cell becomes null, except in a column of strings."""
    if not columns.is_string(field.type):
        cells = pc.utf8_trim(cells, " \t")
        empty, null = array_of(["", None], pa.string())
        cells = pc.if_else(pc.equal(cells, empty), null, cells)
    try:
        return cells.cast(field.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise misfit(field.name, str(error)) from None
