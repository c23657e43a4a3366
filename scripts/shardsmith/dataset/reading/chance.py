"""Seeded choices from PCG64's raw bits, which NumPy keeps the same across versions. Its `Generator` it does not."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Purpose(IntEnum):
    STRETCHES, ROTATION, PHASE, BUFFER, WINDOWS, GROUPS = range(6)


def _bits(count: int, seed: int, key: tuple[int, ...]) -> NDArray[np.uint64]:
    return np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)).random_raw(count)


def permutation(count: int, seed: int, *key: int) -> NDArray[np.int64]:
    # Each index rides in the low bits of its own random number, so there are no ties for the sort to decide.
    mask = np.uint64(2 ** count.bit_length() - 1)
    tagged = _bits(count, seed, key) & ~mask | np.arange(count, dtype=np.uint64)
    tagged.sort()
    return (tagged & mask).view(np.int64)


def below(limit: int, count: int, seed: int, *key: int) -> NDArray[np.int64]:
    return (_bits(count, seed, key) % np.uint64(limit)).astype(np.int64)
