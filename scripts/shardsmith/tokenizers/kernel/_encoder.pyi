import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.kernel.model import Model
from shardsmith.tokenizers.kernel.saved import SavedModel

class Encoder:
    def __init__(self, model: Model | SavedModel, width: int, cache_bits: int = ..., portable: bool = ...) -> None: ...
    def encode(
        self, text: NDArray[np.uint8], offsets: NDArray[np.int64], id_offsets: NDArray[np.int64]
    ) -> memoryview: ...
