"""Regroups documents at places that depend on their lengths alone, not on the blocks that they came in."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.core.blocks import joined

STREAMING_WINDOW = 1 << 21
"""For the packings whose rows do not depend on the window."""
DOCUMENT_WEIGHT = 16
"""What a document counts for besides its tokens. It bounds the arrays that have an entry per document."""


def windows(blocks: Iterable[pa.RecordBatch], ids: str, size: int) -> Iterator[pa.RecordBatch]:
    """A window ends with the document that brings its weight to `size`."""
    held: list[pa.RecordBatch] = []
    room = size
    for block in blocks:
        weights = arrays.offsets(block[ids]) + DOCUMENT_WEIGHT * np.arange(len(block) + 1)
        start = 0
        while (end := int(np.searchsorted(weights, weights[start] + room))) <= len(block):
            window = joined([*held, block[start:end]])
            held, room, start = [], size, end
            yield window
        if start < len(block):
            held.append(block[start:])
            room -= int(weights[-1] - weights[start])
    if held:
        window, held = joined(held), []
        yield window
