"""`packing: pad`. Each document starts a row, and a long one runs on into further rows."""

from collections.abc import Iterable, Iterator

from shardsmith.core.ragged import Ragged
from shardsmith.stages.rows.packed import Packed, cut
from shardsmith.stages.rows.windows import STREAMING_WINDOW, windows


def pack(blocks: Iterable[Ragged], length: int) -> Iterator[Packed]:
    for window in windows(blocks, STREAMING_WINDOW):
        segments = cut(window.offsets, length)
        yield Packed(window.values, segments, segments)
