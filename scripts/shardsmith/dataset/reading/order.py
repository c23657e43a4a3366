"""Which records make up an epoch, and in which order they are read. It follows from the index and the seed alone.

Each source is cut into stretches, which are shuffled and joined into a ring. The epoch takes from all rings at once,
in proportion to their quotas, so any range of it is a few long reads per source and has the sources' mix.
"""

from collections.abc import Mapping
from fractions import Fraction
from math import inf
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.arrays import running
from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset.reading import chance
from shardsmith.dataset.reading.chance import Purpose
from shardsmith.dataset.reading.shards import STRETCH_BYTES, Shards

_STRETCHES_PER_BUFFER, _STRETCHES_PER_EPOCH = 32, 256
"""At least this many, so that small buffers and small data sets are mixed as well as large ones."""
_SHARDS_PER_BUFFER = 512
"""At most about this many, since a buffer keeps its shards mapped."""
_SHARDS_PER_GROUP = 32
"""Shards that must be downloaded are used up a random group at a time, so that each is fetched once."""


def is_grouped(shards: Shards) -> bool:
    return shards.are_downloaded and len(shards.rows) > _SHARDS_PER_GROUP


def quotas(shards: Shards, weights: Mapping[str, float] | None) -> dict[str | None, int]:
    """How many records each source gives to an epoch. They add up to the size of the split."""
    sizes: dict[str | None, int] = {}
    for row in shards.rows:
        sizes[row["source"]] = sizes.get(row["source"], 0) + row["records"]
    if weights is None:
        return sizes
    _check_weights(shards, weights, list(sizes))
    shares = [Fraction(float(weights[source or ""])) for source in sizes]
    scale = shards.firsts[-1] / sum(shares, Fraction())
    exact = {source: share * scale for source, share in zip(sizes, shares, strict=True)}
    result = {source: int(quota) for source, quota in exact.items()}
    for source in sorted(exact, key=lambda source: -(exact[source] % 1))[: shards.firsts[-1] - sum(result.values())]:
        result[source] += 1
    return result


def _check_weights(shards: Shards, weights: Mapping[str, float], sources: list[str | None]) -> None:
    if None in sources:
        raise ShardsmithError(
            f"{shards.storage.location}: its shards mix the sources (by `shuffle` or a merged file), so it takes no "
            "weights. Write it without them; the stream shuffles as it reads."
        )
    if not isinstance(weights, Mapping) or set(weights) != set(sources):
        raise ShardsmithError(
            f"{shards.storage.location}: the weights {weights!r} do not match the sources of this split, {sources}. "
            "Give each of them a share, 0 to leave it out."
        )
    if not all(isinstance(share, Real) and 0 <= share < inf for share in weights.values()) or not any(weights.values()):
        raise ShardsmithError(f"The weights {weights!r} are no shares. Give numbers of 0 or more, not all of them 0.")


class _Ring:
    """The records of a source, in stretches of about `size` bytes, without end."""

    def __init__(self, shards: Shards, own: list[int], size: int, seed: int, key: tuple[int, ...]) -> None:
        records = np.array([shards.rows[shard]["records"] for shard in own])
        counts = np.minimum([-(-shards.weight(shard) // size) for shard in own], records)
        of = np.repeat(np.arange(len(own)), counts)
        nth, step, longer = np.arange(len(of)) - running(counts)[of], (records // counts)[of], (records % counts)[of]
        firsts = np.array([shards.firsts[shard] for shard in own])[of] + nth * step + np.minimum(nth, longer)
        order = chance.permutation(len(of), seed, Purpose.STRETCHES, *key)
        if is_grouped(shards):
            groups = chance.permutation(len(own), seed, Purpose.GROUPS, *key) // _SHARDS_PER_GROUP
            order = order[np.argsort(groups[of[order]], kind="stable")]
        self._firsts, self._bounds = firsts[order], running((step + (nth < longer))[order])
        self._length = self._bounds.item(-1)
        self._rotation = chance.below(self._length, 1, seed, Purpose.ROTATION, *key).item()

    def take(self, start: int, count: int) -> NDArray[np.int64]:
        positions = (np.arange(count) + (start + self._rotation) % self._length) % self._length
        stretch = np.searchsorted(self._bounds, positions, "right") - 1
        numbers: NDArray[np.int64] = self._firsts[stretch] + positions - self._bounds[stretch]
        return numbers


class Order:
    """Positions beyond the end of the epoch go on round the rings."""

    def __init__(self, shards: Shards, quotas: dict[str | None, int], seed: int, epoch: int, buffer_size: int) -> None:
        total = sum(map(shards.weight, range(len(shards.rows))))
        size = max(1, min(STRETCH_BYTES, buffer_size // _STRETCHES_PER_BUFFER, total // _STRETCHES_PER_EPOCH))
        if shards.unpacks == "shard" and total > buffer_size:
            size = total
        by_source: dict[str | None, list[int]] = {source: [] for source, quota in quotas.items() if quota}
        for shard, row in enumerate(shards.rows):
            by_source.get(row["source"], []).append(shard)

        self.length, self._quotas = shards.firsts[-1], [quotas[source] for source in by_source]
        self._phase = chance.below(self.length, 1, seed, Purpose.PHASE, epoch).item()
        self._rings: list[tuple[_Ring, int]] = []
        weight, taken = 0, self._taken(0)
        for number, (source, own) in enumerate(by_source.items()):
            quota, records = quotas[source], sum(shards.rows[shard]["records"] for shard in own)
            # A source that is not used up keeps its ring, and each epoch goes on where the last one stopped.
            ring = _Ring(shards, own, size, seed, (number, 0 if quota < records else epoch))
            self._rings.append((ring, epoch * quota - taken[number]))
            weight += (
                sum(max(shards.weight(shard), buffer_size // _SHARDS_PER_BUFFER) for shard in own) * quota // records
            )
        self.records_per_buffer = max(1, self.length * buffer_size // max(weight, 1))

    def between(self, start: int, stop: int) -> NDArray[np.int64]:
        """The numbers of the records in this range of the epoch, source by source."""
        ranges = zip(self._rings, self._taken(start), self._taken(stop), strict=True)
        return np.concatenate([ring.take(origin + first, end - first) for (ring, origin), first, end in ranges])

    def _taken(self, position: int) -> list[int]:
        """How many records each source has given by then. Each takes its share of what those before it left."""
        left, of, taken = position + self._phase, self.length, []
        for quota in self._quotas:
            taken.append(left * quota // of)
            left, of = left - taken[-1], of - quota
        return taken
