import numpy as np
from numpy.typing import NDArray

from shardsmith.steps.classifiers.model_file import Shape

LONGEST_WORD_NGRAM: int

def scan_dictionary(content: NDArray[np.uint8], starts: NDArray[np.int64], hashes: NDArray[np.int32]) -> bool: ...
def hash_table(keys: NDArray[np.int32], values: NDArray[np.int32]) -> NDArray[np.int32]: ...
def count_documents(rows: NDArray[np.int32], starts: NDArray[np.int64], height: int) -> NDArray[np.int32]: ...
def mean_weights(
    rows: NDArray[np.int32], starts: NDArray[np.int64], documents: NDArray[np.int64], weights: NDArray[np.float32]
) -> list[float]: ...
def descend(
    rows: NDArray[np.int32],
    starts: NDArray[np.int64],
    order: NDArray[np.int64],
    liked: int,
    rates: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias_rate: float,
) -> float: ...

class Features:
    def __init__(
        self,
        shape: Shape,
        spellings: NDArray[np.uint8],
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        kept_buckets: NDArray[np.int32],
        rows: NDArray[np.float32],
        width: int,
    ) -> None: ...
    def means(self, content: NDArray[np.uint8], offsets: NDArray[np.int64]) -> NDArray[np.float64]: ...
    def rows(
        self, content: NDArray[np.uint8], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
