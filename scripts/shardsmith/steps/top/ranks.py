"""Exact ranks over all parts, with one part in memory at a time.

A score becomes a 64-bit key, lowest for the best. Each part has a file of its keys in order, with their origins.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, isfinite
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import blocks
from shardsmith.engine import scores

_MISSING = np.uint64((1 << 64) - 1)


@dataclass(frozen=True)
class Tier:
    """The best documents up to some share."""

    share: float
    score: float | None
    """That of the last of them. None if there is none, or if it is not finite."""
    counts: list[int]
    """How many of them each part has."""


@dataclass(frozen=True)
class Ranking:
    documents: int
    unscored: int
    tiers: list[Tier]


def write_keys(given: Iterable[pa.RecordBatch], field: str, target: Path) -> None:
    found = [np.zeros((2, 0), np.uint64)]
    for block in given:
        values = scores.values_of(block, field)
        found.append(np.stack([np.where(np.isnan(values), _MISSING, ~scores.keys_of(values)), blocks.origins(block)]))
    table = np.concatenate(found, axis=1)
    with target.open("wb") as file:
        np.save(file, np.ascontiguousarray(table[:, np.argsort(table[0], kind="stable")]))


def rank(files: Sequence[Path], shares: Sequence[float]) -> Ranking:
    """Find the key of each share's last document a byte at a time, by counting the keys below 256 candidates."""
    documents = unscored = 0
    for keys in map(_keys, files):
        documents, unscored = documents + len(keys), unscored + len(keys) - int(keys.searchsorted(_MISSING))
    wanted = np.array([ceil(Fraction(str(share)) * documents) for share in shares])
    lasts = np.zeros(len(shares), np.uint64)
    for shift in range(56, -8, -8):
        candidates = lasts[:, None] | np.arange(256, dtype=np.uint64) << np.uint64(shift)
        below = sum((keys.searchsorted(candidates) for keys in map(_keys, files)), np.zeros(candidates.shape, np.int64))
        lasts = candidates[np.arange(len(shares)), (below < wanted[:, None]).sum(axis=1) - 1]

    found = [[keys.searchsorted(lasts), keys.searchsorted(lasts, "right")] for keys in map(_keys, files)]
    better, with_ties = np.array(found, np.int64).reshape(len(files), 2, len(shares)).transpose(1, 0, 2)
    taken_ties = np.minimum((with_ties - better).cumsum(axis=0), wanted - better.sum(axis=0))
    counts = better + np.diff(taken_ties, axis=0, prepend=0)
    tiers = zip(shares, scores.values_at(~lasts).tolist(), counts.T.tolist(), strict=True)
    return Ranking(documents, unscored, [Tier(share, at if isfinite(at) else None, n) for share, at, n in tiers])


def _keys(file: Path) -> NDArray[np.uint64]:
    keys: NDArray[np.uint64] = np.load(file, "r")[0]
    return keys


def ranks_by_origin(file: Path) -> NDArray[np.int64]:
    """Return each record's rank within its part, from 0 for the best."""
    origins = np.load(file, "r")[1].astype(np.int64)
    ranks = np.full(origins.max(initial=-1) + 1, len(origins))
    ranks[origins] = np.arange(len(origins))
    return ranks
