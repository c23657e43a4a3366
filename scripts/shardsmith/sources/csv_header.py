"""Finds the delimiter and the header of a CSV file, below whatever title a spreadsheet has put above it."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from shardsmith.errors import InputError
from shardsmith.sources.base import Reading
from shardsmith.sources.csv_grammar import Grammar, filled_width, grammar_of
from shardsmith.sources.faults import RecordError, no_such_field, undecodable
from shardsmith.sources.spaces import is_utf8
from shardsmith.sources.tables import blaming

DELIMITERS = (b",", b";", b"\t", b"|")
_ROWS = 100
_HEADER_ROWS = 20
"""The header is among this many rows at the top, not counting empty ones."""


class Header(NamedTuple):
    grammar: Grammar
    row: int
    """Its position among all rows, from 0."""
    cells: list[bytes]
    agreeing: int
    """How many of the sampled rows below it are as wide."""
    following: int

    @property
    def names(self) -> list[str]:
        cells = self.cells[: filled_width(self.cells)]
        return [cell.decode(errors="replace").strip() or f"column_{n}" for n, cell in enumerate(cells, 1)]

    def matches(self, name: str) -> list[int]:
        """The columns of that name, or failing that of that name in another letter case."""
        names = self.names
        exact = [index for index, own in enumerate(names) if own == name]
        return exact or [index for index, own in enumerate(names) if own.casefold() == name.casefold()]

    def comes_again(self, row: bytes) -> bool:
        """As in files that were joined, each perhaps with its byte order mark."""
        return self.cells[-1].partition(b'"')[0] in row and self.grammar.cells(row.removeprefix(BOM_UTF8)) == self.cells

    def column(self, name: str, reading: Reading) -> int:
        if not (found := self.matches(name)):
            raise no_such_field(name, self.names, reading)
        if len(found) > 1:
            raise RecordError(f"two columns are named `{name}`", "Rename one")
        return found[0]


def find_header(sample: bytes, complete: bool, name: str, reading: Reading) -> Header | None:
    """`sample` is the first lines of the file, or all if `complete`. None if it has only empty rows."""
    wanted = [reading.text] if reading.text else list((reading.columns or {}).values())
    delimiters = sorted(DELIMITERS, key=lambda mark: mark != b"\t") if ".tsv" in name.lower() else DELIMITERS
    tables = [_table(grammar_of(mark), sample, complete) for mark in delimiters]
    if complete and not all(tables):
        return None
    spaced = {(header.grammar.delimiter, header.row) for table in tables for header in table if _is_spaced(header)}
    tables += [_table(grammar_of(mark, spaced=True), sample, complete) for mark in sorted({mark for mark, _ in spaced})]
    named = [header for table in tables for header in table if wanted and all(map(header.matches, wanted))]
    guessed = [header for table in tables for header in _widest(table)]
    for headers in named, guessed, [header for table in tables for header in table[:1]]:
        if candidates := [
            one for one in headers if not one.grammar.spaced or (one.grammar.delimiter, one.row) in spaced
        ]:
            break
    else:
        raise InputError(name, "has no header in its first rows", "Start it with a row that names the columns")
    header = max(candidates, key=_rank)
    if not is_utf8(b" ".join(header.cells)):
        error = undecodable(reading)
        line = sum(row[0].count(b"\n") for row in islice(header.grammar.open_row.finditer(sample), header.row)) + 1
        raise InputError(name, error.problem, error.cure, f"line {line}")
    if not wanted and (number := _number_in(header)):
        problem = f"seems to have no header: its first row holds the number {number}"
        raise InputError(name, problem, "Start it with a row that names the columns; if it has one, list `columns`")
    with blaming(name):  # before a large file is copied by a header that is only a guess
        for column in wanted:
            header.column(column, reading)
    return header


def _table(grammar: Grammar, sample: bytes, complete: bool) -> list[Header]:
    """The first rows that are not empty, each as if it were the header."""
    matches = (grammar.closed_row if complete else grammar.open_row).finditer(sample)
    split = (grammar.cells(match[0]) for match in matches if complete or match.end() < len(sample))
    rows = list(islice(((row, cells) for row, cells in enumerate(split) if filled_width(cells)), _ROWS))
    widths = [len(cells) for _, cells in rows]
    return [
        Header(grammar, row, cells, widths[index + 1 :].count(len(cells)), len(rows) - index - 1)
        for index, (row, cells) in enumerate(rows[:_HEADER_ROWS])
    ]


def _number_in(header: Header) -> str | None:
    """pandas numbers the columns that have no name."""
    names = [cell.decode().strip() for cell in header.cells if cell.strip()]
    if names == list(map(str, range(len(names)))):
        return None
    return next((name for name in names if re.fullmatch(r"-?\d+(?:[.,]\d+)?", name)), None)


def _is_spaced(header: Header) -> bool:
    """Whether a space follows each delimiter."""
    later = [cell for cell in header.cells[1:] if cell]
    return bool(later) and all(cell.startswith(b" ") for cell in later)


def _widest(table: list[Header]) -> Iterator[Header]:
    """The first row that fills as many cells as most rows do. A title fills fewer."""
    widths = Counter(filled_width(header.cells) for header in table)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    for header in table:
        if filled_width(header.cells) >= usual and header.cells[0].strip() != b"sep=":
            if len(header.cells) > 1 or not any(mark in header.cells[0] for mark in DELIMITERS):
                yield header
            return


def _rank(header: Header) -> tuple[bool, int, int, bool]:
    """Any file passes for a table of one column, so several columns that the rows agree on count for more."""
    is_table = len(header.cells) > 1 and header.agreeing >= 0.6 * header.following
    return is_table, header.agreeing, len(header.cells), header.grammar.spaced
