"""`packing: best-fit`. Longest first, each segment goes into the fullest row that has room for it."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.steps.columns.rows.segments import Segments, cut
from shardsmith.steps.columns.rows.windows import windows

WINDOW = 1 << 23
"""In tokens. The rows depend on it, so it must not change."""


def pack(blocks: Iterable[pa.RecordBatch], ids: str, length: int) -> Iterator[tuple[pa.RecordBatch, Segments]]:
    for window in windows(blocks, ids, WINDOW):
        segments = cut(window[ids], length)
        if not len(segments):
            continue
        rows = np.empty_like(segments)
        rows[np.argsort(-segments, kind="stable")] = _assign(segments, length)
        # Rows go by their earliest segment, or else every window would run from long documents to short ones.
        earliest = np.full(rows.max() + 1, len(rows))
        np.minimum.at(earliest, rows, np.arange(len(rows)))
        order = np.argsort(earliest[rows], kind="stable")
        fills = np.add.reduceat(segments[order], np.flatnonzero(np.diff(rows[order], prepend=-1)))
        yield window, Segments(arrays.running(segments), fills, order)


class _OpenRows:
    """Runs of consecutive rows, by the room left in each of their rows."""

    def __init__(self) -> None:
        self._rooms: list[int] = []  # ascending
        self._runs: dict[int, list[tuple[int, int]]] = {}

    def add(self, room: int, first: int, count: int) -> None:
        if room and count:
            if room not in self._runs:
                insort(self._rooms, room)
            self._runs.setdefault(room, []).append((first, count))

    def take_tightest(self, size: int) -> tuple[int, int, int]:
        place = bisect_left(self._rooms, size)
        room = self._rooms[place]
        first, count = self._runs[room].pop()
        if not self._runs[room]:
            del self._runs[room], self._rooms[place]
        return room, first, count


def _assign(segments: NDArray[np.int64], length: int) -> NDArray[np.int64]:
    """The row of each segment, longest first. One step places segments of one size in a whole run of like rows."""
    sizes, counts = np.unique(segments, return_counts=True)
    open_rows = _OpenRows()
    open_rows.add(length, 0, len(segments))
    steps = []
    for size, left in zip(sizes[::-1].tolist(), counts[::-1].tolist(), strict=True):
        while left:
            room, first, count = open_rows.take_tightest(size)
            each = min(room // size, left)  # the tightest row stays the tightest until it has no room
            used = min(count, left // each)
            steps.append((first, used, each))
            open_rows.add(room - each * size, first, used)
            open_rows.add(room, first + used, count - used)
            left -= used * each
    firsts, spans, shares = np.array(steps, np.int64).T
    rows = np.arange(spans.sum()) + np.repeat(firsts - (np.cumsum(spans) - spans), spans)
    return np.repeat(rows, np.repeat(shares, spans))
