"""Splits CSV into rows and cells as RFC 4180 says. Line ends are LF here, and every row ends with one."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from shardsmith.sources.base import LONGEST_RECORD
from shardsmith.sources.faults import RecordError, TooLongError

_OPENED = rb'"[^"]*+(?:""[^"]*+)*'


class Grammar:
    """A cell that starts with a quote but is not quoted as a whole ends like an unquoted one.

    If `spaced`, a space after the delimiter belongs to it.
    """

    def __init__(self, delimiter: bytes, spaced: bool) -> None:
        self.delimiter, self.spaced = delimiter, spaced
        mark, space = re.escape(delimiter), b" ?+" if spaced else b""
        quoted, bare = _OPENED + rb'"(?=[%b\n])' % mark, rb"[^%b\n]*+" % mark
        self.closed_row, self.open_row = (
            re.compile(rb"(?!\Z)%b(?:%b%b)*(?:\n|\Z)" % (cell, mark + space, cell))
            for cell in (rb"(?>%b|%b)" % (quoted, bare), rb"(?>%b|%b\Z|%b)" % (quoted, _OPENED, bare))
        )
        self._cell = re.compile(rb"(?:(%b)|(%b))(?:%b|\n)" % (quoted, bare, mark + space))
        self._sound_cell = rb'(?>%b|(?!")%b)' % (quoted, bare)

    def rows(self, chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
        """Takes chunks of whole lines. A row whose quote is still open at the end of one is held back."""
        held, tried = bytearray(), 0
        for chunk in chunks:
            held += chunk if chunk.endswith(b"\n") else chunk + b"\n"
            if len(held) > min(2 * tried, LONGEST_RECORD):  # a long row is not scanned anew for each chunk
                *rows, last = self.open_row.findall(held + b" ")  # the space joins an open row, or stands alone
                yield rows
                if len(last) > LONGEST_RECORD:
                    raise TooLongError
                held, tried = bytearray(last[:-1]), len(last)
        yield self.closed_row.findall(held)

    def cells(self, row: bytes, strict: bool = False) -> list[bytes]:
        """Many writers of TSV quote nothing, so there a stray quote is text even when `strict`."""
        found = self._cell.findall(row)
        if strict and self.delimiter != b"\t" and any(bare.startswith(b'"') for _, bare in found):
            raise RecordError(
                "a quoted cell is not closed, or goes on after its closing quote",
                'Close the cell, and write a quote within it as ""',
            )
        return [quoted[1:-1].replace(b'""', b'"') if quoted else bare for quoted, bare in found]

    def require_one_reading(self, rows: list[bytes], width: int) -> None:
        """Between tabs, quotes around lines that are each a full row may be stray ones.

        Not if all further lines start with a tab: that is indented text.
        """
        if self.delimiter != b"\t" or width < 2:
            return
        rest = rb"(?:\t[^\t\n]*+){%d}\n++" % (width - 1)
        in_doubt = re.compile(rb"(?=(?s:.*?)\n[^\t\n])(?:[^\t\n]*+%b){2,}+" % rest)
        if any(map(in_doubt.fullmatch, rows)):
            raise RecordError(
                "a cell starts with a quote that closes on a later line, but each of these lines is also a full row",
                "Save the table as CSV or JSON Lines, which leave no doubt",
            )

    def is_regular(self, data: bytes, width: int, padding: int) -> bool:
        """Whether each line is blank, or a row that is not empty, of `width` sound cells and `padding` empty ones."""
        mark = re.escape(self.delimiter)
        parts = (mark, self._sound_cell, mark, self._sound_cell, width - 1, mark * padding)
        row = rb'(?![ \t"%b]*+\n)%b(?:%b%b){%d}%b\n' % parts
        return not re.sub(rb"(?>(?:\n|%b){1,256})|(?s:(.).*)" % row, rb"\1", data)


@cache
def grammar_of(delimiter: bytes, spaced: bool = False) -> Grammar:
    return Grammar(delimiter, spaced)


def filled_width(cells: list[bytes]) -> int:
    """The number of cells up to the last that holds something."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip(b" \t")), 0)
