from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.wordcache.cuts import Cuts

class Encoder:
    def __init__(
        self, cuts: Cuts, encode: Callable[[list[str]], list[list[int]]], width: int, cache_bits: int
    ) -> None: ...
    def encode(self, text: NDArray[np.uint8], offsets: NDArray[np.int64]) -> tuple[memoryview, memoryview]: ...
