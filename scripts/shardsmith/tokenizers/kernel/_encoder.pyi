import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.kernel.model import Model

class Encoder:
    def __init__(self, model: Model, width: int, cache_bits: int = ...) -> None: ...
    def encode(
        self, text: NDArray[np.uint8], offsets: NDArray[np.int64], id_offsets: NDArray[np.int64]
    ) -> memoryview: ...
