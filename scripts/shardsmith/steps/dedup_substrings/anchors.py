"""Pairs each anchor with earlier ones that have its key: the first of them, and the one just before it.

An anchor is a stretch that is a little shorter than a repeat, and is chosen by its content, so that equal stretches
have equal anchors. A pair only says where to compare the text.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.ragged import Ragged
from shardsmith.steps.repeats import _repeats, runs
from shardsmith.steps.repeats.found import Index

_SEPARATOR = 0xFF
"""Follows each document in a part's file of texts, as repeats.h expects."""


def window_for(length: int) -> int:
    """Return from how many neighbours an anchor is chosen. Fewer find more of the repeats, and cost more."""
    return min(length // 5, 1024)


def index(texts: Iterable[Ragged], length: int, target: Index) -> None:
    """Write the texts, each run's keys with their first and last places, and the pairs within each run.

    A run holds a key once, so a stretch that fills the corpus overloads no range.
    """
    schema = runs.block_of(*np.zeros((2, 0))).schema
    with target["texts"].open("wb") as text_file, pa.ipc.new_file(str(target["pairs"]), schema) as pair_file:

        def anchors() -> Iterator[NDArray[np.uint64]]:
            for block in texts:
                found = _repeats.anchors(block.values, block.offsets, length, window_for(length))
                found[:, 1] += np.uint64(text_file.tell())
                text_file.write(_separated(block).data)
                yield found

        def distinct(run: NDArray[np.uint64]) -> pa.RecordBatch:
            order = _stable_order(run[:, 0])
            keys, places = run[:, 0][order], run[:, 1][order]
            firsts, sizes = runs.groups(keys)
            later, earlier = _pairs(firsts, sizes, places, places)
            order = np.argsort(later)
            pair_file.write_batch(runs.block_of(later[order], earlier[order]))
            return runs.block_of(keys[firsts], places[firsts], places[firsts + sizes - 1])

        runs.write(map(distinct, _in_runs(anchors())), 3, target["keys"])


def pair_across_runs(paths: list[Path], bucket: int, buckets: int, target: Path) -> None:
    """Write pairs of addresses, keyed by the later one."""

    def pairs() -> Iterator[pa.RecordBatch]:
        for keys, first_places, last_places, parts in runs.in_ranges(paths, bucket, buckets):
            bases = parts << np.uint64(_repeats.PLACE_BITS)
            yield runs.block_of(*_pairs(*runs.groups(keys), bases + first_places, bases + last_places))

    runs.write_sorted(pairs(), 2, target)


def _pairs(
    firsts: NDArray[np.intp], sizes: NDArray[np.intp], first_places: runs.Column, last_places: runs.Column
) -> tuple[runs.Column, runs.Column]:
    """Return the later and the earlier place of each pair. Each row stands for some anchors of its group's key."""
    leaders = np.repeat(firsts, sizes)
    rows = np.flatnonzero(leaders != np.arange(len(leaders)))
    later, first, previous = first_places[rows], first_places[leaders[rows]], last_places[rows - 1]
    differs = first != previous
    return np.append(later, later[differs]), np.append(first, previous[differs])


def _stable_order(keys: runs.Column) -> NDArray[np.intp]:
    """Two of NumPy's unstable sorts are faster than one stable sort."""
    order = np.argsort(keys)
    firsts, sizes = runs.groups(keys[order])
    return np.sort(np.repeat(firsts, sizes) << 32 | order) & 0xFFFFFFFF


def _in_runs(found: Iterable[NDArray[np.uint64]]) -> Iterator[NDArray[np.uint64]]:
    """Yield runs of a fixed number of anchors, so that the pairs do not depend on the sizes of the blocks."""
    size, held, count = runs.RUN_BYTES // 16, [], 0
    for anchors in found:
        held.append(anchors)
        if (count := count + len(anchors)) >= size:
            joined, count = np.concatenate(held), count % size
            *full, rest = np.split(joined, range(size, len(joined) + 1, size))
            held = [rest]
            yield from full
    if count:
        yield np.concatenate(held)


def _separated(texts: Ragged) -> NDArray[np.uint8]:
    content = np.full(len(texts.values) + len(texts), _SEPARATOR, np.uint8)
    starts = texts.offsets[:-1]
    arrays.copy_runs(texts.values, starts, np.diff(texts.offsets), content, starts + np.arange(len(texts)))
    return content
