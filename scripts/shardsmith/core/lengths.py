"""How long documents are: a histogram with two bins to each doubling, which adds up over parts."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

_ONE = int(np.float32(1).view(np.int32)) >> 22


def lower_edge(bin: int) -> int:
    """The bins start at 0, 2, 3, 4, 6, 8, 12, 16, 24 and so on."""
    return bin and (2 + (bin + 1) % 2) << ((bin - 1) // 2)


@dataclass
class Lengths:
    total: int = 0
    longest: int = 0
    bins: Counter[int] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.bins = Counter({int(bin): count for bin, count in self.bins.items()})  # JSON has made the keys text

    @property
    def count(self) -> int:
        return self.bins.total()

    def add(self, lengths: NDArray[np.int64]) -> None:
        if len(lengths):
            # A float's exponent and the first bit of its fraction.
            halves = lengths.astype(np.float32).view(np.int32) >> 22
            counts = np.bincount(np.maximum(halves - (_ONE + 1), 0))
            self.bins.update({bin: count for bin, count in enumerate(counts.tolist()) if count})
            self.total += int(lengths.sum())
            self.longest = max(self.longest, int(lengths.max()))

    def merge(self, other: "Lengths") -> None:
        self.total, self.longest = self.total + other.total, max(self.longest, other.longest)
        self.bins.update(other.bins)

    def median(self) -> tuple[int, int]:
        """The least and the most that it can be."""
        bins = sorted(self.bins)
        middle = bins[int(np.searchsorted(np.cumsum([self.bins[bin] for bin in bins]), self.count / 2))]
        return lower_edge(middle), min(lower_edge(middle + 1) - 1, self.longest)
