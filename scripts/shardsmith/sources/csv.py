"""CSV and TSV. Arrow parses runs of regular rows; the others are split one by one.

No byte says whether it lies within quotes, so a large file is copied once with a mark before each row, and cut there.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pcsv

from shardsmith.errors import InputError
from shardsmith.sources import blocks, columns, streams, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import SCHEMA_SAMPLE, Reading, Tally
from shardsmith.sources.csv_grammar import filled_width
from shardsmith.sources.csv_header import Header, find_header
from shardsmith.sources.faults import Faults, RecordError, misfit, undecodable
from shardsmith.sources.seams import mark_seams
from shardsmith.sources.spaces import Positions, count_line_ends, is_utf8, line_ends_before
from shardsmith.sources.streams import File

_MARK, _OTHER_INVALID = b"\xfe", b"\xff"
"""Neither occurs in UTF-8."""
_NUMBERS = {
    pa.int64(): re.compile(rb"-?(?:0|[1-9][0-9]{0,17})"),
    pa.float64(): re.compile(rb"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|NaN|nan|-?inf"),
}


def schema(file: File, reading: Reading) -> pa.Schema:
    sample, complete = _sample(file)
    if (header := find_header(sample, complete, file.name, reading)) is None:
        raise InputError(file.name, "has no record to take the columns from", "Leave it out of `input`")
    rows = header.grammar.open_row.findall(sample)[header.row + 1 : None if complete else -1]
    width = len(header.names)
    split = (header.grammar.cells(row) for row in rows if not header.comes_again(row))
    table = [cells for cells in split if len(cells) >= width]
    with tables.blaming(file.name):
        paths = reading.columns or {name: name for name in header.names}
        picked = {name: header.column(path, reading) for name, path in paths.items()}
    return pa.schema({name: _infer([cells[index] for cells in table]) for name, index in picked.items()})


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    for file in files:
        if (header := find_header(*_sample(file), file.name, reading)) and (seams := mark_seams(file, _MARK)):
            start, stop = (seam.position for seam in seams)
            faults = Faults(file.name, reading, tally, "line", partial(streams.lines_before, file, start), file.place)
            parser = _Parser(header, schema, faults)
            above = header.row + 1 if start <= file.begin else 0
            with faults.counting():
                for rows in header.grammar.rows(_lines(file, start, stop)):
                    tally.lines += b"".join(rows[:above]).count(b"\n")
                    yield from parser.blocks(rows[above:])
                    above = max(0, above - len(rows))


def converted(file: File, reading: Reading) -> Iterator[bytes]:
    """The file with a mark before each row below the header."""
    if (header := find_header(*_sample(file), file.name, reading)) is None:
        return
    above = header.row + 1
    tally = Tally()
    with Faults(file.name, reading, tally, "line", int).counting():
        for rows in header.grammar.rows(chunk.replace(_MARK, _OTHER_INVALID) for chunk in _lines(file)):
            yield (chunk := _MARK.join([b"".join(rows[:above]), *rows[above:]]))
            tally.lines += chunk.count(b"\n")
            above = max(0, above - len(rows))


def _text(file: File, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    chunks = streams.chunks(file, start, stop)
    return (chunk.replace(_MARK, b"") for chunk in chunks) if file.span.origin else streams.with_any_line_end(chunks)


def _lines(file: File, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    return streams.whole_lines(_text(file, start, stop))


def _sample(file: File) -> tuple[bytes, bool]:
    """The first lines, and whether they are all."""
    sample = b""
    for chunk in _text(file):
        if len(sample := sample + chunk) > SCHEMA_SAMPLE:
            return sample[:SCHEMA_SAMPLE] + b"\n", False
    return sample.removesuffix(b"\n") + b"\n", True


def _infer(cells: list[bytes]) -> pa.DataType:
    """Numbers only where nothing is lost: 007 and 1,5 stay strings."""
    filled = list(filter(None, cells))
    return next((kind for kind, form in _NUMBERS.items() if filled and all(map(form.fullmatch, filled))), pa.string())


class _Parser:
    """Turns the rows of one span into blocks, and counts their lines."""

    def __init__(self, header: Header, schema: pa.Schema | None, faults: Faults) -> None:
        self.header, self.schema, self.faults = header, schema, faults
        self.width = len(header.names)
        reading = faults.reading
        self.fields = pa.schema({reading.text: pa.string()}) if schema is None else schema
        with tables.blaming(faults.file):
            self.picked = [
                header.column((reading.columns or {}).get(name, name), reading) for name in self.fields.names
            ]
            others = [name for index, name in enumerate(header.names) if index not in self.picked]
            if others and schema is not None and not reading.columns:
                raise misfit(others[0], "the schema lacks it")

    def blocks(self, rows: list[bytes]) -> Iterator[pa.RecordBatch]:
        """Bad rows are found by halving."""
        data, tally = b"".join(rows), self.faults.tally
        lines = count_line_ends(data)
        try:
            if not is_utf8(data):
                raise undecodable(self.faults.reading)
            if lines > len(rows):
                self.header.grammar.require_one_reading(rows, len(self.header.cells))
            offsets = blocks.offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
            if cells := self._with_arrow(data):
                kept = np.flatnonzero(np.diff(offsets) > 1)
            else:
                cells, kept = self._one_by_one(rows)
            arrays = [_typed(array, field) for array, field in zip(cells, self.fields, strict=True)]
        except RecordError as error:
            if len(rows) > 1:
                yield from self.blocks(rows[: len(rows) // 2])
                yield from self.blocks(rows[len(rows) // 2 :])
                return
            self.faults.reject(self.faults.counted() + 1, error)
        else:
            places = self.faults.next_place() + line_ends_before(data, offsets[kept])
            yield from tables.blocks_of(arrays, places, self.schema, self.faults.reading, tally)
        tally.lines += lines

    def _with_arrow(self, data: bytes) -> list[pa.Array] | None:
        """None unless the cells are sure to be those of `_one_by_one`."""
        grammar, cells = self.header.grammar, self.header.cells
        if grammar.spaced or not grammar.is_regular(data, self.width, len(cells) - self.width):
            return None
        names = [str(index) for index in range(len(cells))]
        try:
            table = pcsv.read_csv(
                pa.BufferReader(b"\n" + data),  # Arrow would drop a byte order mark at the very start
                pcsv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=names),
                pcsv.ParseOptions(delimiter=grammar.delimiter.decode(), newlines_in_values=True),
                pcsv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        last_name = array_of([cells[self.width - 1]], pa.string())[0]
        if self.width > 1 and pc.any(pc.equal(table[self.width - 1], last_name)).as_py():
            return None  # the header may come again, in files that were joined
        return [table[index].combine_chunks() for index in self.picked]

    def _one_by_one(self, rows: list[bytes]) -> tuple[list[pa.Array], Positions]:
        """The cells, and which rows they are of."""
        table, kept = [], []
        for number, row in enumerate(rows):
            cells = self.header.grammar.cells(row, strict=True)
            filled = filled_width(cells)
            if not filled or (self.width > 1 and self.header.comes_again(row)):
                continue
            if not filled <= self.width <= len(cells):
                raise RecordError(
                    f"the header has {self.width} cells and this row has {len(cells)}",
                    f"Put quotes around a cell that holds {self.header.grammar.delimiter.decode()!r} or a line end",
                )
            table.append(cells)
            kept.append(number)
        arrays = [array_of([cells[index] for cells in table], pa.string()) for index in self.picked]
        return arrays, np.array(kept, np.int64)


def _typed(cells: pa.Array, field: pa.Field) -> pa.Array:
    """An empty cell is null, but in a column of strings."""
    if not columns.is_string(field.type):
        cells = pc.utf8_trim(cells, " \t")
        empty, null = array_of(["", None], pa.string())
        cells = pc.if_else(pc.equal(cells, empty), null, cells)
    try:
        return cells.cast(field.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise misfit(field.name, str(error)) from None
