"""Counts how often each piece of text was removed, in sorted runs, and finds the most removed of all parts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks
from shardsmith.engine import cuts, sorted_runs
from shardsmith.steps.repeats import _repeats, runs

SHOWN_BYTES = 240
_SCHEMA = pa.schema({"key": pa.uint64(), "times": pa.int64(), "size": pa.int64(), "start": pa.large_binary()})


class Removed(NamedTuple):
    times: int
    size: int
    """The bytes of the piece, without the white space around it."""
    text: str
    """The start of the piece."""


@contextmanager
def writer(target: Path) -> Iterator[Callable[[NDArray[np.uint8], NDArray[np.int64]], None]]:
    """Yield a function that counts these spans of some bytes. Each call writes a run."""
    with pa.OSFile(bytes(target), "wb") as file, pa.ipc.new_file(file, _SCHEMA) as stream:

        def count(content: NDArray[np.uint8], spans: NDArray[np.int64]) -> None:
            starts, stops = spans[:, 0].copy(), spans[:, 1].copy()
            every = _repeats.stripped_keys(content, starts, stops)
            keys, firsts, times = np.unique(every, return_index=True, return_counts=True)
            starts, stops = starts[firsts], stops[firsts]
            shown = cuts.pieces(content, starts, np.minimum(stops, starts + SHOWN_BYTES)).to_binary()
            numbers = map(arrays.of_numbers, (keys, times, stops - starts))
            stream.write_batch(pa.record_batch([*numbers, shown], schema=_SCHEMA))

        yield count


def most_removed(paths: list[Path], count: int) -> tuple[list[Removed], int]:
    """Return the pieces that were removed most often, the longer first, and the number of all removals."""
    best, total = list[Removed](), 0
    for low, high in sorted_runs.ranges(paths, 0, 1):
        block = pa.concat_batches([sorted_runs.read(path, low, high) for path in paths])
        keys, times, sizes = (arrays.numbers(block[name]) for name in ("key", "times", "size"))
        order = np.argsort(keys)
        firsts, _ = runs.groups(keys[order])
        sums, rows = np.add.reduceat(times[order], firsts), order[firsts]
        top = np.lexsort((-sizes[rows], -sums))[:count]
        starts = blocks.take(block, rows[top])["start"].to_pylist()
        texts = (start.decode(errors="ignore") for start in starts)
        best += map(Removed, sums[top].tolist(), sizes[rows[top]].tolist(), texts)
        best, total = sorted(best, key=lambda piece: (-piece.times, -piece.size))[:count], total + int(sums.sum())
    return best, total
