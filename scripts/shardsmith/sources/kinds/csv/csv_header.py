"""Finds the delimiter and the header of a CSV file, below whatever title a spreadsheet has put above it."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from shardsmith.core.errors import InputError
from shardsmith.sources.base import Reading
from shardsmith.sources.faults import RecordError, no_such_field, undecodable
from shardsmith.sources.kinds.csv.csv_dialect import Dialect, dialect_of, filled_width
from shardsmith.sources.spaces import is_utf8
from shardsmith.sources.tables import blaming

DELIMITERS = (b",", b";", b"\t", b"|")
_SAMPLE_ROWS = 100
_HEADER_ROWS = 20
"""The header is among this many rows at the top, not counting empty ones."""


@dataclass(frozen=True)
class Header:
    dialect: Dialect
    row: int
    """Its position among all rows, from 0; or -1 if the config gives it."""
    cells: list[bytes]
    agreeing: int
    """How many of the sampled rows below it are as wide."""
    following: int
    """How many rows were sampled below it."""

    @cached_property
    def names(self) -> list[str]:
        cells = self.cells[: filled_width(self.cells)]
        return [cell.decode(errors="replace").strip() or f"column_{n}" for n, cell in enumerate(cells, 1)]

    def matches(self, name: str) -> list[int]:
        """Return the columns of that name, or else those whose name differs only in letter case."""
        alike = self._by_folded_name.get(name.casefold(), [])
        return [index for index in alike if self.names[index] == name] or alike

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            columns.setdefault(name.casefold(), []).append(index)
        return columns

    def standard_rows(self, padding: int) -> re.Pattern[bytes]:
        """Return a pattern for any number of empty lines and of records that Arrow can parse as they are.

        Such a record has a cell for each name and then `padding` empty ones. It is not blank, has no stray quote, and
        does not start like the header.
        """
        mark, cell = re.escape(self.dialect.delimiter), self.dialect.standard_cell
        start = re.sub(b'"+', b'"*+', mark.join(b'"%b"' % re.escape(name) for name in self.cells[:2]))
        other = rb'[ \t"%b]*+\n|(?:%b)?%b[%b\n]' % (mark, BOM_UTF8, start, mark)
        record = rb"(?!%b)%b(?:%b%b){%d}%b\n" % (other, cell, mark, cell, filled_width(self.cells) - 1, mark * padding)
        # The inner group bounds what the regex engine remembers for backtracking.
        return re.compile(rb"\n*" if self.dialect.spaced else rb"(?>(?:\n|%b){1,256})*" % record)

    def is_repeated_in(self, row: bytes) -> bool:
        """Return whether a row repeats the header, as in concatenated files, perhaps after a byte order mark."""
        return self.cells[-1].partition(b'"')[0] in row and self.dialect.cells(row.removeprefix(BOM_UTF8)) == self.cells

    def column(self, name: str, reading: Reading) -> int:
        if not (found := self.matches(name)):
            raise no_such_field(name, self.names, reading)
        if len(found) > 1:
            raise RecordError(f"two columns are named `{name}`", "Rename one")
        return found[0]


def find_header(sample: bytes, complete: bool, name: str, reading: Reading) -> Header | None:
    """Find the header in a file's first lines, which are all of it if `complete`. None if it has only empty rows."""
    wanted = (
        [reading.text]
        if reading.text
        else [path for name, path in (reading.columns or {}).items() if not reading.may_lack(name)]
    )
    delimiters = sorted(DELIMITERS, key=lambda mark: mark != b"\t") if ".tsv" in name.lower() else DELIMITERS
    escaped = bool(reading.csv_escape)
    tables = [_candidates(dialect_of(mark, False, escaped), sample, complete) for mark in delimiters]
    if complete and not all(tables):
        return None
    if reading.csv_columns:
        return _given(reading.csv_columns, [table[0] for table in tables if table], name)
    spaced = {(header.dialect.delimiter, header.row) for table in tables for header in table if _is_spaced(header)}
    tables += [
        _candidates(dialect_of(mark, True, escaped), sample, complete) for mark in sorted({mark for mark, _ in spaced})
    ]
    named = [header for table in tables for header in table if wanted and all(map(header.matches, wanted))]
    guessed = [header for table in tables for header in _first_full_row(table)]
    for headers in named, guessed, [header for table in tables for header in table[:1]]:
        if candidates := [
            one for one in headers if not one.dialect.spaced or (one.dialect.delimiter, one.row) in spaced
        ]:
            break
    else:
        raise InputError(name, "has no header in its first rows", "Start it with a row that names the columns")
    header = max(candidates, key=_rank)
    if not is_utf8(b" ".join(header.cells)):
        error = undecodable(reading)
        line = sum(row[0].count(b"\n") for row in islice(header.dialect.partial_row.finditer(sample), header.row)) + 1
        raise InputError(name, error.problem, error.cure, f"line {line}")
    if not wanted and (number := _number_in(header)):
        problem = f"seems to have no header: its first row holds the number {number}"
        raise InputError(name, problem, "Name its columns with `csv_columns`; if it has a header, list `columns`")
    if not all(map(header.matches, wanted)) and looks_like_record(header, sample):
        cure = f"Name its {len(header.names)} columns in order, as in `csv_columns: [label, text]`"
        raise InputError(name, "seems to have no header: its first row looks like a record", cure)
    with blaming(name):  # before a large file is copied by a header that is only a guess
        for column in wanted:
            header.column(column, reading)
    return header


def first_row(sample: bytes, complete: bool, escaped: bool) -> Header | None:
    """Return the likeliest header by the rows' widths alone."""
    tables = (_candidates(dialect_of(mark, False, escaped), sample, complete) for mark in DELIMITERS)
    return max((header for table in tables for header in _first_full_row(table)), key=_rank, default=None)


def looks_like_record(header: Header, sample: bytes) -> bool:
    """Return whether a header holds a number, a value that recurs below it, or a sentence like those below it."""
    matches = islice(header.dialect.partial_row.finditer(sample), header.row + 1, header.row + _SAMPLE_ROWS)
    rows = (header.dialect.cells(match[0]) for match in matches if not header.is_repeated_in(match[0]))
    columns = zip(*(cells for cells in rows if len(cells) == len(header.cells)), strict=True)

    def is_value(name: bytes, below: tuple[bytes, ...]) -> bool:
        is_sentence = len(name.split()) >= 5 and not name.endswith((b"?", b":", b")"))
        return bool(name.strip()) and (name in below or (is_sentence and 2 * max(map(len, below)) > len(name)))

    has_usual_name = any(name.strip().lower() in (b"text", b"id", b"label") for name in header.cells)
    return bool(_number_in(header)) or (not has_usual_name and any(map(is_value, header.cells, columns)))


def _given(names: list[str], first_rows: list[Header], file: str) -> Header:
    """Return a header above the first row, with the delimiter that gives as many cells."""
    if not (fitting := [row for row in first_rows if len(names) in (len(row.cells), filled_width(row.cells))]):
        width = len(max(first_rows, key=_rank).cells) if first_rows else 0
        raise InputError(
            file, f"its first row has {width} cells, and `csv_columns` names {len(names)}", "Name each one"
        )
    # A single column may hold commas, but hardly tabs.
    best = max(fitting, key=lambda row: (row.agreeing, row.dialect.delimiter == b"\t"))
    return replace(best, row=-1, cells=[name.encode() for name in names])


def _candidates(dialect: Dialect, sample: bytes, complete: bool) -> list[Header]:
    """Return the first rows that are not empty, each as a possible header."""
    matches = (dialect.row if complete else dialect.partial_row).finditer(sample)
    split = (dialect.cells(match[0]) for match in matches if complete or match.end() < len(sample))
    rows = list(islice(((row, cells) for row, cells in enumerate(split) if filled_width(cells)), _SAMPLE_ROWS))
    widths = [len(cells) for _, cells in rows]
    return [
        Header(dialect, row, cells, widths[index + 1 :].count(len(cells)), len(rows) - index - 1)
        for index, (row, cells) in enumerate(rows[:_HEADER_ROWS])
    ]


def _number_in(header: Header) -> str | None:
    """Return a name that is a number, unless the names are 0, 1, 2 and so on, as pandas writes them."""
    names = [cell.decode(errors="replace").strip() for cell in header.cells if cell.strip()]
    if names == list(map(str, range(len(names)))):
        return None
    return next((name for name in names if re.fullmatch(r"-?\d+(?:[.,]\d+)?", name)), None)


def _is_spaced(header: Header) -> bool:
    """Return whether a space follows each delimiter."""
    later = [cell for cell in header.cells[1:] if cell]
    return bool(later) and all(cell.startswith(b" ") for cell in later)


def _first_full_row(table: list[Header]) -> Iterator[Header]:
    """Yield the first row that fills as many cells as most rows do, if any. A title fills fewer."""
    widths = Counter(filled_width(header.cells) for header in table)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    for header in table:
        if filled_width(header.cells) >= usual and header.cells[0].strip() != b"sep=":
            if len(header.cells) > 1 or not any(mark in header.cells[0] for mark in DELIMITERS):
                yield header
            return


def _rank(header: Header) -> tuple[bool, int, int, bool]:
    """Score a candidate. Any file parses as one column, so several columns on which the rows agree rank higher."""
    is_table = len(header.cells) > 1 and header.agreeing >= 0.6 * header.following
    return is_table, header.agreeing, len(header.cells), header.dialect.spaced
