"""The quoting rule of CSV, which says where rows and cells end. Line ends are LF here, and every row ends with one.

Arrow's parser reports no position of a row, which line numbers and the cuts of a file need, and it silently drops
stray quotes. The standard `csv` module cannot keep a cell with a stray quote as written either, and on quoted
prose it takes 62 instructions a byte, against 7 for finding the rows here and 14 for Arrow.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from shardsmith.sources.base import LONGEST_RECORD
from shardsmith.sources.faults import RecordError, TooLongError

_UNCLOSED = rb'"[^"]*+(?:""[^"]*+)*'
_UNCLOSED_WITH_ESCAPES = rb'"(?:[^"\\]++|\\(?s:.))*+(?:""(?:[^"\\]++|\\(?s:.))*+)*'
_ESCAPE = re.compile(rb'\\(["\\])|"(")')


class Dialect:
    """A cell is quoted as a whole, as in RFC 4180, or else it ends at the next delimiter or line end.

    If `spaced`, one space after the delimiter belongs to the delimiter. If `escaped`, a quoted cell may have a
    backslash before a quote or a backslash, as Spark writes them.
    """

    def __init__(self, delimiter: bytes, spaced: bool, escaped: bool = False) -> None:
        self.delimiter, self.spaced, self.escaped = delimiter, spaced, escaped
        unclosed = _UNCLOSED_WITH_ESCAPES if escaped else _UNCLOSED
        mark = re.escape(delimiter)
        separator = mark + b" ?+" * spaced
        quoted, bare = unclosed + rb'"(?=[%b\n])' % mark, rb"[^%b\n]*+" % mark
        # `row` is for complete text. In `partial_row`, a quote that is open at the end may yet be closed.
        self.row, self.partial_row = (
            re.compile(rb"(?!\Z)%b(?:%b%b)*(?:\n|\Z)" % (cell, separator, cell))
            for cell in (rb"(?>%b|%b)" % (quoted, bare), rb"(?>%b|%b\Z|%b)" % (quoted, unclosed, bare))
        )
        standard = rb'"[^"\\]*+"(?=[%b\n])' % mark if escaped else quoted
        self.standard_cell = rb'(?>%b|(?!")%b)' % (standard, bare)
        self._cell = re.compile(rb"(?:(%b)|(%b))(?:%b|\n)" % (quoted, bare, separator))

    def rows(self, chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
        """Split chunks of whole lines into rows. A row whose quote is still open waits for the next chunk."""
        held, scanned = bytearray(), 0
        for chunk in chunks:
            held += chunk if chunk.endswith(b"\n") else chunk + b"\n"
            if len(held) > min(2 * scanned, LONGEST_RECORD):  # a long row is not scanned again for each chunk
                *rows, last = self.partial_row.findall(held + b" ")  # the space joins an open row, or stands alone
                yield rows
                if len(last) > LONGEST_RECORD:
                    raise TooLongError
                held, scanned = bytearray(last[:-1]), len(last)
        yield self.row.findall(held)

    def cells(self, row: bytes, strict: bool = False) -> list[bytes]:
        """Split a row that is sampled or irregular. Arrow takes 9 kB a column, and such a row may have thousands.

        With `strict` a stray quote is an error, except in TSV, whose writers often quote nothing.
        """
        found = self._cell.findall(row)
        if strict and self.delimiter != b"\t" and b'"' in [bare[:1] for _, bare in found]:
            cure = 'Close the cell, and write a quote within it as ""'
            if b'\\"' in row and not self.escaped:
                cure = """If a quote is written as \\" here, as Spark does, set `csv_escape: '\\'`"""
            raise RecordError("a quoted cell is not closed, or goes on after its closing quote", cure)
        if self.escaped:
            return [_ESCAPE.sub(rb"\1\2", quoted[1:-1]) if quoted else bare for quoted, bare in found]
        return [quoted[1:-1].replace(b'""', b'"') if quoted else bare for quoted, bare in found]

    def stray_quotes(self, row: bytes) -> int:
        return sum(bare.startswith(b'"') for _, bare in self._cell.findall(row))


dialect_of = cache(Dialect)


def filled_width(cells: list[bytes]) -> int:
    """Return the number of cells up to the last one that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip(b" \t"):
        width -= 1
    return width
