"""`packing: concat`. Documents run on from row to row, and only the last row is padded."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.blocks import joined
from shardsmith.steps.columns.rows.segments import Segments
from shardsmith.steps.columns.rows.windows import STREAMING_WINDOW, windows


def pack(blocks: Iterable[pa.RecordBatch], ids: str, length: int) -> Iterator[tuple[pa.RecordBatch, Segments]]:
    # The documents of the unfinished row wait in `rest`. The first `start` of their tokens are in earlier rows.
    rest: list[pa.RecordBatch] = []
    start = 0
    for window in windows(blocks, ids, STREAMING_WINDOW):
        documents = joined([*rest, window])
        offsets = arrays.offsets(documents[ids])
        row_bounds = np.arange(start, offsets[-1] + 1, length)
        yield documents, _segments(offsets, row_bounds)
        first = int(np.searchsorted(offsets, row_bounds[-1], "right")) - 1
        rest, start = [documents[first:]] * (first < len(documents)), int(row_bounds[-1] - offsets[first])
    for documents in rest:
        offsets = arrays.offsets(documents[ids])
        yield documents, _segments(offsets, np.array([start, offsets[-1]]))


def _segments(offsets: NDArray[np.int64], row_bounds: NDArray[np.int64]) -> Segments:
    inner = offsets[(offsets > row_bounds[0]) & (offsets < row_bounds[-1])]
    bounds = np.sort(np.concatenate([inner, row_bounds]), kind="stable")
    return Segments(bounds[np.diff(bounds, prepend=-1) > 0], np.diff(row_bounds))
