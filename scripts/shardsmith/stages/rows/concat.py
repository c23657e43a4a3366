"""`packing: concat`. Documents run on from row to row, and only the last row is padded."""

from collections.abc import Iterable, Iterator

import numpy as np

from shardsmith.core.ragged import Ragged
from shardsmith.stages.rows.packed import Packed
from shardsmith.stages.rows.windows import STREAMING_WINDOW, joined, windows


def pack(blocks: Iterable[Ragged], length: int) -> Iterator[Packed]:
    rest: Ragged | None = None  # the start of a row
    for window in windows(blocks, STREAMING_WINDOW):
        documents = window if rest is None else joined([rest, window])
        count = len(documents.values) // length
        end = count * length
        row_bounds = np.arange(count + 1) * length
        bounds = np.sort(np.concatenate([documents.offsets[documents.offsets < end], row_bounds]), kind="stable")
        segments = np.diff(bounds)
        yield Packed(documents.values[:end], segments[segments > 0], np.diff(row_bounds))
        later = np.unique(documents.offsets[documents.offsets > end]) - end
        rest = Ragged(documents.values[end:], np.concatenate([row_bounds[:1], later])) if len(later) else None
    if rest is not None:
        yield Packed(rest.values, np.diff(rest.offsets), rest.offsets[-1:])
