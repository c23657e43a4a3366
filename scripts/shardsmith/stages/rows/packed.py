"""What a packing decides, before padding and columns are added."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Packed:
    """A segment is the stretch of one document that lies in one row. No segment and no row is empty."""

    tokens: NDArray[Any]  # row after row
    segments: NDArray[np.int64]  # the length of each
    fills: NDArray[np.int64]  # how many tokens each row has

    def divided(self, most_rows: int) -> Iterator[Self]:
        row_ends, segment_ends = np.cumsum(self.fills), np.cumsum(self.segments)
        start = 0
        for row in range(0, len(self.fills), most_rows):
            fills = self.fills[row : row + most_rows]
            end = row_ends[row + len(fills) - 1]
            first, last = np.searchsorted(segment_ends, [start, end], "right")
            yield type(self)(self.tokens[start:end], self.segments[first:last], fills)
            start = end


def cut(offsets: NDArray[np.int64], length: int) -> NDArray[np.int64]:
    """The lengths of the segments, when each document is cut into full rows and a remainder."""
    sizes = np.diff(offsets)
    sizes = sizes[sizes > 0]
    counts = -(-sizes // length)
    segments = np.full(counts.sum(), length, np.int64)
    segments[np.cumsum(counts) - 1] = sizes - (counts - 1) * length
    return segments
