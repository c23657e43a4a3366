"""The text of an archive, read by ranges as if it had been unpacked, though no copy is written."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator

from shardsmith.sources.base import TEXT_BLOCK, Remote
from shardsmith.sources.streams.stores import changed

_START = 256 << 10
_MARGIN = 2 * TEXT_BLOCK


class Streamed(Remote):
    """Ranges are cheap in ascending order. One that lies far back makes it decompress from the start again."""

    def __new__(cls, name: str, size: int, text: Callable[[], Iterator[bytes]], shard_size: int) -> Streamed:
        return str.__new__(cls, name)

    def __init__(self, name: str, size: int, text: Callable[[], Iterator[bytes]], shard_size: int) -> None:
        self.size, self.version, self._text = size, "", text
        # A part's end is looked for before its start is read, so the window has to hold a whole part.
        self._window, self._largest_window = shard_size + _MARGIN, 4 * shard_size + _MARGIN
        self._rewind()
        self.start = b"".join(self.chunks(0, min(size, _START)))

    def chunks(self, start: int, stop: int) -> Generator[memoryview, None, None]:
        while start < stop:
            piece = self._from(start)[: stop - start]
            start += len(piece)
            yield piece

    def _rewind(self) -> None:
        self._stream = filter(None, self._text())
        self._held: list[bytes] = []
        self._offsets = [0]
        """Where each held chunk starts, and where the last one ends."""

    def _from(self, position: int) -> memoryview:
        """The rest of the chunk in which the position lies."""
        if position < self._offsets[0]:  # The search for the ends of a long document reaches further back.
            self._window = min(2 * self._window, self._largest_window)
            self._rewind()
        while position >= self._offsets[-1]:
            if (chunk := next(self._stream, None)) is None:
                raise changed(self)
            self._held.append(chunk)
            self._offsets.append(self._offsets[-1] + len(chunk))
            while self._offsets[-2] - self._offsets[1] > self._window:
                del self._held[0], self._offsets[0]
        number = bisect_right(self._offsets, position) - 1
        return memoryview(self._held[number])[position - self._offsets[number] :]
