"""Finds a part's repeated stretches, by comparing the bytes around each pair of anchors."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from io import FileIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.engine import cuts
from shardsmith.steps.dedup_substrings.anchors import window_for
from shardsmith.steps.repeats import _repeats, runs
from shardsmith.steps.repeats.found import Found, Index

_OPEN_FILES = 64
_WINDOWS_AT_ONCE = 250_000
"""The pairs in so many windows of text are held at a time. A window has about two anchors."""


class Stretches:
    def __init__(self, part: int, index_of: Callable[[int], Index], matches: list[Path], length: int) -> None:
        spans = cuts.merged(np.concatenate([np.zeros((0, 2), np.int64), *_repeated(part, index_of, matches, length)]))
        self._spans, self._starts = spans, spans[:, 0].copy()
        self._texts_file = index_of(part)["texts"]
        self._place = 0
        """Where the next block starts in the part's file of texts."""

    def find(self, texts: Ragged) -> Found:
        bounds = self._place + texts.offsets + np.arange(len(texts.offsets))
        spans = self._spans[slice(*self._starts.searchsorted(bounds[[0, -1]]))]
        rows = bounds.searchsorted(spans[:, 0], "right") - 1
        if (spans[:, 1] >= bounds[rows + 1]).any() or bounds[-1] > self._texts_file.stat().st_size:
            raise ShardsmithError(
                "The records before `dedup_substrings` are no longer those that it was given. A plugin's step that "
                "does not always give the same records needs `is_costly = True`."
            )
        spans = cuts.on_characters(texts.values, spans - (self._place + rows)[:, None])
        self._place = int(bounds[-1])
        return Found(spans, spans)


def _repeated(
    part: int, index_of: Callable[[int], Index], matches: list[Path], length: int
) -> Iterator[NDArray[np.int64]]:
    """Yield spans of the part's file of texts. They may overlap."""

    @lru_cache(_OPEN_FILES)
    def text_file(number: int) -> _TextFile:
        return _TextFile(index_of(number)["texts"])

    index, base, window = index_of(part), part << _repeats.PLACE_BITS, window_for(length)
    for low in range(0, index["texts"].stat().st_size, size := _WINDOWS_AT_ONCE * window):
        within = np.array(runs.read([index["pairs"]], low, low + size)) + np.uint64(base)
        across = np.array(runs.read(matches, base + low, base + low + size))
        later, earlier = np.concatenate([within, across], axis=1).view(np.int64)
        order = np.lexsort((earlier, later))
        places = later[order] - base
        yield _repeats.extend(places, earlier[order], part, length, window, lambda number: text_file(number).fileno())


class _TextFile(FileIO):
    """A file that is closed without a warning when the cache of open files lets it go."""

    def __del__(self) -> None:
        self.close()
