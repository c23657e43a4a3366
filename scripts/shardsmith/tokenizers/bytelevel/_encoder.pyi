import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.bytelevel.kernel import Reference
from shardsmith.tokenizers.bytelevel.model import Model

class Encoder:
    def __init__(
        self, model: Model, reference: Reference | None, width: int, cache_bits: int, portable: bool
    ) -> None: ...
    def encode(
        self, text: NDArray[np.uint8], offsets: NDArray[np.int64], id_offsets: NDArray[np.int64]
    ) -> memoryview: ...

class Splitter:
    def __init__(self, pattern: str, classes: bytes | None = ..., portable: bool = ...) -> None: ...

def word_ends(splitter: Splitter, text: bytes, is_last: bool = ...) -> memoryview: ...
