"""Distinct words with their counts: the counts file, and how it is kept small."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from shardsmith.core.errors import InputError

WORD_BYTES = 16
"""Against a limit, a word counts once for each of these that it starts."""


@dataclass(frozen=True)
class Words:
    """Word i is `values[offsets[i] : offsets[i + 1]]`. Words stand in the order in which the text first has them."""

    values: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    counts: NDArray[np.int64]
    threshold: int = 1
    """Words rarer than this may have been pruned."""

    def __len__(self) -> int:
        return len(self.counts)

    def write(self, path: Path) -> None:
        """The threshold and the number of words, the three arrays, and a checksum."""
        checksum = xxh3_64()
        with path.open("wb") as file:
            for array in np.array([self.threshold, len(self)], np.int64), self.counts, self.offsets, self.values:
                checksum.update(array.data)
                file.write(array.data)
            file.write(checksum.digest())

    @classmethod
    def read(cls, path: Path) -> Self:
        content = np.fromfile(path, np.uint8)
        if len(content) < 32 or xxh3_64(content[:-8].data).digest() != content[-8:].tobytes():
            raise InputError(str(path), "these word counts are damaged", "Delete the file and run again")
        threshold, words = content[:16].view(np.int64).tolist()
        counts, offsets, values = np.split(content[16:-8], [8 * words, 16 * words + 8])
        return cls(values, offsets.view(np.int64), counts.view(np.int64), threshold)

    @classmethod
    def from_buffers(cls, values: Any, offsets: Any, counts: Any) -> Self:
        return cls(np.frombuffer(values, np.uint8), np.frombuffer(offsets, np.int64), np.frombuffer(counts, np.int64))

    def to_arrow(self) -> Any:
        """The words as a large_binary array."""
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.values)]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)

    @classmethod
    def from_arrow(cls, array: Any, counts: NDArray[np.int64]) -> Self:
        _, offsets, values = array.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(array) + 1, array.offset * 8)
        return cls(np.frombuffer(values or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0], counts)

    def loads(self) -> NDArray[np.int64]:
        return np.asarray((np.diff(self.offsets) + WORD_BYTES - 1) // WORD_BYTES)

    def where(self, kept: NDArray[np.bool_]) -> Self:
        sizes = np.diff(self.offsets)
        offsets = np.concatenate([[0], np.cumsum(sizes[kept])])
        return replace(self, values=self.values[np.repeat(kept, sizes)], offsets=offsets, counts=self.counts[kept])

    def pruned(self, limit: int) -> Self:
        """At most `limit` words. Of those rarer than some threshold, an even sample stands in for all.

        To drop every rare word would starve scripts without spaces, in which most words occur once.
        In the sample, a substring is expected to be as frequent as it was.
        """
        words = self
        while (loads := words.loads()).sum() > limit:
            threshold = _threshold(words.counts, loads, limit)
            rare = np.where(words.counts < threshold, words.counts, 0)
            passed = np.cumsum(rare) + int(rare.sum()) % threshold // 2
            words = words.where((rare == 0) | (passed % threshold < rare))
            counts = np.maximum(words.counts, threshold)
            words = replace(words, counts=counts, threshold=max(threshold, words.threshold))
        return words

    def notes(self) -> list[str]:
        if self.threshold == 1:
            return []
        return [
            f"To bound memory, words seen fewer than {self.threshold} times were pruned to a weighted sample. "
            f"The tokenizer was learnt from {len(self):,} distinct words; the option `max_words` allows more."
        ]


def _threshold(counts: NDArray[np.int64], loads: NDArray[np.int64], limit: int) -> int:
    """The lowest that is expected to leave no more than `limit`."""

    def fits(threshold: int) -> bool:
        return int(np.minimum(counts, threshold) @ loads) <= limit * threshold

    low, high = 1, 2
    while not fits(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if fits(middle) else (middle, high)
    return high
