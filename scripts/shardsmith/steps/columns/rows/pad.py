"""`packing: pad`. Each document starts a row, and a long one runs on into further rows."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.steps.columns.rows.segments import Segments, cut
from shardsmith.steps.columns.rows.windows import STREAMING_WINDOW, windows


def pack(blocks: Iterable[pa.RecordBatch], ids: str, length: int) -> Iterator[tuple[pa.RecordBatch, Segments]]:
    for window in windows(blocks, ids, STREAMING_WINDOW):
        lengths = cut(window[ids], length)
        yield window, Segments(arrays.running(lengths), lengths)
