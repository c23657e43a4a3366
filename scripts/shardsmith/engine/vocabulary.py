"""How often each id occurs. A part's file has a bit for each id, then the counts of those that occur."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

COUNTED_PARTS = 64
"""Of more parts than this, only the bits are read."""

_COUNT = np.dtype("<i8")
_STEP = 1 << 30
"""Twice this many ids cannot overflow a count of 32 bits."""


class IdCounts:
    def __init__(self, vocab_size: int) -> None:
        self._counts = np.zeros(vocab_size, _COUNT)
        self._recent, self._recent_total = np.zeros(vocab_size, np.uint32), 0
        """Ids are counted in 32 bits first, so that more of the table stays in the processor's cache."""

    @property
    def counts(self) -> NDArray[np.int64]:
        return self._counts + self._recent

    def add(self, ids: NDArray[Any]) -> None:
        try:
            from shardsmith.engine._counting import add
        except ImportError:
            np.add.at(self._counts, ids, 1)
        else:
            for start in range(0, len(ids), _STEP):
                if self._recent_total > _STEP:
                    self._counts += self._recent
                    self._recent[:] = self._recent_total = 0
                add(self._recent, step := ids[start : start + _STEP])
                self._recent_total += len(step)

    def to_bytes(self) -> bytes:
        used = self.counts > 0
        return np.packbits(used).tobytes() + self.counts[used].tobytes()


class Use(NamedTuple):
    used: int
    """Ids that occur anywhere."""
    counts: NDArray[np.int64]
    """By id, in parts that are spread evenly over the corpus."""
    is_sample: bool


def combined(paths: Sequence[Path], vocab_size: int) -> Use:
    size, step = -(-vocab_size // 8), -(-len(paths) // COUNTED_PARTS)
    anywhere, counts = np.zeros(size, np.uint8), np.zeros(vocab_size, np.int64)
    for number, path in enumerate(paths):
        with path.open("rb", buffering=0) as file:
            bits = np.frombuffer(file.read(size), np.uint8)
            anywhere |= bits
            if number % step == 0:
                counts[np.flatnonzero(np.unpackbits(bits))] += np.frombuffer(file.read(), _COUNT)
    return Use(int(np.bitwise_count(anywhere).sum()), counts, step > 1)


def unknown_id(unk: int | None, eos: int | None, added: Mapping[str, int | None]) -> int | None:
    """Of the model's own ids, and those added to documents. GPT-2 names its EOS as unknown too, and has no unknowns."""
    return None if unk in (eos, added["bos"], added["eos"]) else unk
