"""Counts the documents that each line stands in, and says what to cut of those that have a common one.

Lines are compared by a 64-bit hash alone, and several equal ones in a document count once.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged
from shardsmith.engine import sorted_runs
from shardsmith.steps.repeats import _repeats, runs
from shardsmith.steps.repeats.found import Found

LINE = np.dtype([("key", "u8"), ("row", "i8"), ("start", "i8"), ("stop", "i8"), ("gap", "i8")])
"""A line that is not blank. It stops before its line end, and `gap` counts the line ends since the last such line."""
_ROW_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def count(texts: Iterable[Ragged], target: Path) -> None:
    """A run holds a key once, with its count of documents, so a line that fills the corpus overloads no range."""

    def once_a_document(block: Ragged) -> pa.RecordBatch:
        lines = _lines(block)
        _, firsts = np.unique(lines["key"] + lines["row"].astype(np.uint64) * _ROW_FACTOR, return_index=True)
        return runs.block_of(lines["key"][firsts])

    def counted(run: pa.RecordBatch) -> pa.RecordBatch:
        return runs.block_of(*np.unique(runs.columns_of(run)[0], return_counts=True))

    runs.write(map(counted, sorted_runs.in_runs(map(once_a_document, texts), runs.RUN_BYTES)), 2, target)


def find_common(paths: list[Path], bucket: int, buckets: int, documents: int, target: Path) -> None:
    """Write the keys of the common lines, under the number of each part that has them."""

    def common() -> Iterator[pa.RecordBatch]:
        for keys, counts, parts in runs.in_ranges(paths, bucket, buckets):
            firsts, sizes = runs.groups(keys)
            is_common = np.repeat(np.add.reduceat(counts, firsts) >= documents, sizes)
            yield runs.block_of(parts[is_common], keys[is_common])

    runs.write_sorted(common(), 2, target)


class CommonLines:
    """The common lines of one part."""

    def __init__(self, matches: list[Path], part: int) -> None:
        self._keys = np.sort(runs.read(matches, part, part + 1)[1])

    def find(self, texts: Ragged) -> Found:
        if not len(self._keys):
            return Found(*np.zeros((2, 0, 2), np.int64))
        lines = _lines(texts)
        goes = self._keys.take(self._keys.searchsorted(lines["key"]), mode="clip") == lines["key"]
        return Found(np.column_stack([lines["start"][goes], lines["stop"][goes]]), _cuts(lines, goes, texts.offsets))


def _lines(texts: Ragged) -> NDArray[Any]:
    return _repeats.lines(texts.values, texts.offsets).view(LINE)


def _cuts(lines: NDArray[Any], goes: NDArray[np.bool_], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the spans that remove each series of lines that go, with the gaps around and between them.

    Between two lines that stay, the widest of those gaps stays too, so that paragraphs remain apart.
    """
    rows, starts, stops = lines["row"], lines["start"], lines["stop"]
    has_previous = np.diff(rows, prepend=-1) == 0
    has_next = np.roll(has_previous, -1)
    firsts = np.flatnonzero(goes & ~(has_previous & np.roll(goes, 1)))
    lasts = np.flatnonzero(goes & ~(has_next & np.roll(goes, -1)))
    begins = np.where(has_previous[firsts], stops[firsts - 1], offsets[rows[firsts]])
    ends = np.where(has_next[lasts], starts.take(lasts + 1, mode="clip"), offsets[rows[lasts] + 1])
    is_inner = has_previous[firsts] & has_next[lasts]
    # A line's rank is higher for a wider gap before it, and then for an earlier line.
    ranks = np.append(lines["gap"] * len(lines) + np.arange(len(lines))[::-1], 0)
    bounds = np.column_stack([firsts, lasts + 2])[is_inner].ravel()
    widest = len(lines) - 1 - np.maximum.reduceat(ranks, bounds)[::2] % len(lines)
    spans = (
        (begins[~is_inner], ends[~is_inner]),
        (begins[is_inner], stops[widest - 1]),
        (starts[widest], ends[is_inner]),
    )
    return np.concatenate(list(map(np.column_stack, spans)))
