"""Regroup documents at places that depend on their lengths alone, not on the blocks that they came in."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from shardsmith.core.ragged import Ragged

STREAMING_WINDOW = 1 << 21  # for the packings whose rows do not depend on it
DOCUMENT_WEIGHT = 16  # in tokens. It bounds the arrays that have an entry per document.


def windows(blocks: Iterable[Ragged], size: int) -> Iterator[Ragged]:
    """A window ends with the document that brings its weight to `size`."""
    held: list[Ragged] = []
    room = size
    for block in blocks:
        weights = block.offsets + DOCUMENT_WEIGHT * np.arange(len(block.offsets))
        start = 0
        while (end := int(np.searchsorted(weights, weights[start] + room))) <= len(block):
            window = joined([*held, _between(block, start, end)])
            held, room, start = [], size, end
            yield window
        if start < len(block):
            held.append(_between(block, start, len(block)))
            room -= int(weights[-1] - weights[start])
    if held:
        window, held = joined(held), []
        yield window


def joined(parts: Sequence[Ragged]) -> Ragged:
    if len(parts) == 1:
        return parts[0]
    sizes = np.concatenate([np.zeros(1, np.int64), *(np.diff(part.offsets) for part in parts)])
    return Ragged(np.concatenate([part.values for part in parts]), np.cumsum(sizes))


def _between(block: Ragged, start: int, end: int) -> Ragged:
    offsets = block.offsets[start : end + 1]
    return Ragged(block.values[offsets[0] : offsets[-1]], offsets - offsets[0])
