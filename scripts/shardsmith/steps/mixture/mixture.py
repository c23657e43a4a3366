"""Chooses the documents of a mixture. Each has a seeded draw, and a source gives those with the lowest draws.

A larger quota thus only adds documents. A part's tally has its draws in order, with the tokens up to each.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks, types
from shardsmith.core.column_names import IDS
from shardsmith.steps.mixture.quotas import Quota

_DRAW_BITS, _BIN_BITS = 62, 12
_EDGES = np.arange((1 << _BIN_BITS) + 1, dtype=np.int64) << _DRAW_BITS - _BIN_BITS


def draws(block: pa.RecordBatch, seed: int) -> NDArray[np.int64]:
    """SplitMix64 at each record's origin. It decides what a mixture holds, so it must never change."""
    values = (blocks.origins(block).astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        values = (values ^ values >> np.uint64(shift)) * np.uint64(factor)
    return ((values ^ values >> np.uint64(31)) >> np.uint64(64 - _DRAW_BITS)).astype(np.int64)


def token_columns(schema: pa.Schema) -> list[str]:
    return blocks.named(schema, IDS) or types.counted_columns(blocks.subschema(schema, blocks.visible(schema)))


def write_tally(given: Iterable[pa.RecordBatch], seed: int, target: Path) -> None:
    found = [np.zeros((2, 0), np.int64)]
    for block in given:
        lengths = sum(np.diff(arrays.offsets(block[name])) for name in token_columns(block.schema))
        found.append(np.stack([draws(block, seed), lengths]))
    tally = np.concatenate(found, axis=1)
    tally = np.ascontiguousarray(tally[:, np.argsort(tally[0])])
    tally[1] = tally[1].cumsum()
    with target.open("wb") as file:
        np.save(file, tally)


def _below(tally: NDArray[np.int64], places: NDArray[Any]) -> NDArray[np.int64]:
    """The tokens of the documents before these places."""
    return np.where(places > 0, tally[1][places - 1], 0) if tally.shape[1] else np.zeros(len(places), np.int64)


def profile(tallies: list[Path]) -> NDArray[np.int64]:
    """The tokens of a source below each of some evenly spaced draws. The last is that of all."""
    total = np.zeros(len(_EDGES), np.int64)
    for tally in (np.load(path, "r") for path in tallies):
        total += _below(tally, tally[0].searchsorted(_EDGES))
    return total


def quota(tallies: list[Path], below: NDArray[np.int64], asked: int) -> Quota:
    """The nearest to `asked` that whole documents give. Only those in one bin of the `profile` are held in memory."""
    available = int(below[-1])
    rounds, rest = divmod(asked, available or 1)
    if not rest:
        return Quota(asked, available, asked, rounds, 0)
    bin, found = int(below.searchsorted(rest)) - 1, []
    for tally in (np.load(path, "r") for path in tallies):
        start, stop = tally[0].searchsorted(_EDGES[bin : bin + 2])
        found.append(np.stack([tally[0, start:stop], np.diff(_below(tally, np.arange(start, stop + 1)))]))
    within = np.concatenate(found, axis=1)
    own_draws, lengths = within[:, np.argsort(within[0])]
    reached = below[bin] + arrays.running(lengths)
    count = int(np.abs(reached - rest).argmin())
    threshold = int(np.append(own_draws, _EDGES[bin + 1])[count])
    return Quota(asked, available, rounds * available + int(reached[count]), rounds, threshold)
