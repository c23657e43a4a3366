from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.bytelevel.model import Model

class Encoder:
    def __init__(
        self, model: Model, reference: Callable[[str], NDArray[np.int64]], width: int, cache_bits: int
    ) -> None: ...
    def encode(
        self, text: NDArray[np.uint8], offsets: NDArray[np.int64], id_offsets: NDArray[np.int64]
    ) -> memoryview: ...

def word_ends(pattern: str, text: bytes, is_last: bool = ...) -> memoryview: ...
