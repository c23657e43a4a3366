"""What a packing decides. It looks only at the documents' lengths, and the result is applied to every column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays


@dataclass(frozen=True)
class Segments:
    """A segment is the stretch of one document that lies in one row. No segment and no row is empty."""

    bounds: NDArray[np.int64]
    """Where the documents' tokens, laid end to end, are cut."""
    fills: NDArray[np.int64]
    """How many tokens each row has."""
    order: NDArray[np.intp] | None = None
    """The segments row after row, if that is not their own order."""

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Row after row."""
        return self._ordered(np.diff(self.bounds))

    def documents(self, offsets: NDArray[np.int64]) -> NDArray[np.intp]:
        """The document of each segment, row after row. `offsets` are those of the documents' tokens."""
        return self._ordered(np.searchsorted(offsets, self.bounds[:-1], "right") - 1)

    def gather(self, values: NDArray[Any]) -> NDArray[Any]:
        """A value for each token of the documents, put into the order of the rows."""
        if self.order is None:
            return values[self.bounds[0] : self.bounds[-1]]
        # Arrow copies a byte string whole, and so needs no index per token.
        buffers = [None, pa.py_buffer(self.bounds * values.itemsize), pa.py_buffer(values)]
        strings = pa.Array.from_buffers(pa.large_binary(), len(self.order), buffers)
        return np.frombuffer(strings.take(self.order).buffers()[2], values.dtype, self.bounds[-1] - self.bounds[0])

    def _ordered(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.order is None else values[self.order]


def cut(ids: pa.Array, length: int) -> NDArray[np.int64]:
    """The lengths of the segments, when each document is cut into full rows and a remainder."""
    sizes = np.diff(arrays.offsets(ids))
    sizes = sizes[sizes > 0]
    counts = -(-sizes // length)
    segments = np.full(counts.sum(), length, np.int64)
    segments[np.cumsum(counts) - 1] = sizes - (counts - 1) * length
    return segments
