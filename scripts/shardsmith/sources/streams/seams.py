"""Moves the ends of a byte range to places where reading can start, so that ranges neither overlap nor leave holes.

Such a place is a seam: a gap between documents, or a line start within a document that is larger than a shard. The
seam depends only on the position and the file, so the jobs of adjacent ranges find the same one, and a later position
never gives an earlier seam.
"""

from __future__ import annotations

import mmap
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from shardsmith.core.errors import InputError
from shardsmith.sources.base import Reading, Remote
from shardsmith.sources.spaces import WHITE_SPACE, is_white, spaces_pattern
from shardsmith.sources.streams import File, charsets, is_seekable
from shardsmith.sources.streams.stores import unreadable

if TYPE_CHECKING:
    from shardsmith.sources.streams.fetching import Pages

_Data: TypeAlias = "mmap.mmap | Pages"
STEP = 64 << 10
_CRLF = 2
"""The most bytes that the line end beside a separator can take."""


class Seam(NamedTuple):
    position: int
    inside: bool = False
    """Whether it lies within a large document."""


def line_seams(file: File) -> tuple[Seam, Seam] | None:
    """Return the ends of a span whose records are lines. None if no record starts in it."""
    return _seams(file, lambda data: partial(_next_line, data))


def mark_seams(file: File, mark: bytes) -> tuple[Seam, Seam] | None:
    """Return the ends of a span whose records each start with a mark. None if no record starts in it."""
    return _seams(file, lambda data: partial(_next_mark, data, mark))


def document_seams(file: File, reading: Reading) -> tuple[Seam, Seam] | None:
    """Return the ends of a span of plain text. None if it has nothing to read."""
    if reading.separator:
        return _seams(file, lambda data: _Separated(data, file, reading).seam)
    if reading.documents == "line":
        return line_seams(file)
    layout = _Paragraphs if reading.documents == "paragraph" else _Text
    return _seams(file, lambda data: layout(data, file, reading).seam)


def _seams(file: File, finder: Callable[[_Data], Callable[[int], Seam]]) -> tuple[Seam, Seam] | None:
    start, stop = file.span.start, file.size if file.span.stop is None else file.span.stop
    if stop > file.size:
        raise InputError(file.name, "became shorter after the run was planned", "Run again once it is complete")
    if start == 0 and (stop == file.size or file.begin == file.size):
        return Seam(0), Seam(file.size)
    if not is_seekable(file):
        raise ValueError(f"{file.name} has to be unpacked before a range of it is read")
    with _mapped(file) as data:
        find = finder(data)
        first, last = (find(end) if end > file.begin else Seam(file.begin) for end in (start, stop))
    return (first, last) if first.position < last.position else None


@contextmanager
def _mapped(file: File) -> Iterator[_Data]:
    if isinstance(file.span.path, Remote):
        from shardsmith.sources.streams.fetching import Pages

        yield Pages(file.span.path)
        return
    try:
        with open(file.span.path, "rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data
    except OSError as error:
        raise unreadable(file.name, error) from error


def _next_line(data: _Data, position: int) -> Seam:
    return Seam(data.find(b"\n", position - 1) + 1 or len(data))


def _next_mark(data: _Data, mark: bytes, position: int) -> Seam:
    found = data.find(mark, position)
    return Seam(len(data) if found < 0 else found)


class _Text:
    """A file that is one document. Subclasses say where the gaps between documents are."""

    def __init__(self, data: _Data, file: File, reading: Reading) -> None:
        self.data, self.begin, self.end = data, file.begin, len(data)
        self.encoding, self.shard_size = file.encoding, reading.shard_size

    def gaps(self, low: int, high: int) -> Iterator[tuple[int, int]]:
        """Yield every gap that starts before `high` and ends after `low`, in order, even those that overlap."""
        return iter(())

    def gap_seam(self, low: int, high: int) -> int | None:
        """Return the first position in a window where a gap lets reading start."""
        return None

    def seam(self, position: int) -> Seam:
        may_be_large = True
        for low in range(position, self.end, STEP):
            high = min(low + STEP, self.end)
            gap = self.gap_seam(low, high)
            if may_be_large and (line := self._inner_line(low, high if gap is None else gap)) is not None:
                if self._is_in_large_document(line):
                    return Seam(line, inside=True)
                may_be_large = False
            if gap is not None:
                return Seam(gap)
        return Seam(self.end)

    def _inner_line(self, low: int, high: int) -> int | None:
        """Return the first line start in a window that touches neither a gap nor the line ends beside one."""
        while line := self.data.find(b"\n", low - 1, high - 1) + 1:
            if next(self.gaps(line - _CRLF - 1, line + _CRLF + 1), None) is None:
                return line
            low = line + 1
        return None

    def _is_in_large_document(self, line: int) -> bool:
        """Return whether the document around a line is certain to be larger than a shard, and not blank."""
        size, has_text = 0, False
        for low, high in self._around(line):
            text = charsets.as_utf8(self.data[low:high], self.encoding)
            size += len(text) - (self.data[low : high + 1].count(b"\r\n") if b"\r" in text else 0)
            has_text = has_text or not is_white(text)
            if has_text and self._is_large(size):
                return True
        return False

    def _is_large(self, size: int) -> bool:
        """Return whether a document exceeds a shard, given `size` bytes of it seen so far, with CRLF as one."""
        return max(size, (self.end - self.begin) // _CRLF) > self.shard_size

    def _around(self, line: int) -> Iterator[tuple[int, int]]:
        """Yield windows of whole characters from a line forward to the next gap, then back to the previous one."""
        low, gap = line, None
        while gap is None and low < self.end:
            high = self._character_start(min(low + STEP, self.end), 1)
            gap = next((start for start, _ in self.gaps(low, high)), None)
            yield low, high if gap is None else gap
            low = high
        high, gap = line, None
        while gap is None and high > self.begin:
            low = self._character_start(max(high - STEP, self.begin), -1)
            gap = max((end for _, end in self.gaps(low, high)), default=None)
            yield low if gap is None else gap, high
            high = low

    def _character_start(self, position: int, direction: int) -> int:
        if self.encoding == charsets.UTF8:
            while self.begin < position < self.end and self.data[position : position + 1][0] & 0xC0 == 0x80:
                position += direction
        return position

    def _matches(self, pattern: re.Pattern[bytes], low: int, high: int) -> Iterator[tuple[int, int]]:
        text, base = self._window(max(low - 1, 0), high)  # a pattern may look one byte back
        while match := pattern.search(text, low - base, high - base):
            yield base + match.start(), base + match.end()
            low = base + match.start() + 1

    def _window(self, low: int, high: int) -> tuple[mmap.mmap | bytes, int]:
        """Return a buffer that covers a range, and its position in the file."""
        return (self.data, 0) if isinstance(self.data, mmap.mmap) else (self.data[low:high], low)


class _Paragraphs(_Text):
    """A gap is a blank line with the line end before it. Reading starts after it."""

    def __init__(self, data: _Data, file: File, reading: Reading) -> None:
        super().__init__(data, file, reading)
        blank = spaces_pattern(WHITE_SPACE.replace("\n", ""), file.encoding) + rb"(?:\n|\Z)"
        self.pattern = re.compile(rb"\n" + blank)
        text, _ = self._window(0, data.find(b"\n", self.begin) + 1 or self.end)
        self.opening = [match.span()] if (match := re.compile(blank).match(text, self.begin)) else []

    def gaps(self, low: int, high: int) -> Iterator[tuple[int, int]]:
        yield from (gap for gap in self.opening if gap[1] > low)
        start = max(self.data.rfind(b"\n", 0, max(low, 0)), 0)
        stop = self.data.find(b"\n", high) + 1 or self.end
        yield from (gap for gap in self._matches(self.pattern, start, stop) if gap[0] < high and gap[1] > low)

    def gap_seam(self, low: int, high: int) -> int | None:
        return next((end for _, end in self.gaps(low - 1, high) if end < high), None)

    def _is_large(self, size: int) -> bool:
        return size > self.shard_size


class _Separated(_Text):
    """A gap is the separator. Reading starts at one that no earlier one overlaps, since any reader agrees on those."""

    def __init__(self, data: _Data, file: File, reading: Reading) -> None:
        super().__init__(data, file, reading)
        assert reading.separator
        try:
            separator = reading.separator.replace("\r\n", "\n").encode(file.encoding)
        except UnicodeEncodeError:
            self.pattern, self.width = None, 0
            return
        line_ends = {b"\n": rb"(?:\r\n|\n(?<!\r\n))", b"\r": rb"\r(?!\n)"}
        parts = re.split(rb"([\r\n])", separator)
        self.pattern = re.compile(b"".join(line_ends.get(part, re.escape(part)) for part in parts))
        self.width = _CRLF * len(separator)

    def gaps(self, low: int, high: int) -> Iterator[tuple[int, int]]:
        if self.pattern:
            matches = self._matches(self.pattern, max(low - self.width, self.begin), high + self.width)
            yield from (gap for gap in matches if gap[0] < high and gap[1] > low)

    def gap_seam(self, low: int, high: int) -> int | None:
        covered = low
        for start, end in self.gaps(low, high):
            if start >= covered:
                return start
            covered = end
        return None

    def _is_large(self, size: int) -> bool:
        return size - 2 > self.shard_size  # a line end on either side may go with the separator
