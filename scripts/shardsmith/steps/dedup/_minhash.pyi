import numpy as np
from numpy.typing import NDArray

def signatures(words: NDArray[np.uint64], offsets: NDArray[np.int64]) -> NDArray[np.uint16]: ...
def band_keys(table: NDArray[np.uint16], rows: int) -> NDArray[np.uint64]: ...
def agreements(
    first: NDArray[np.uint16], first_rows: NDArray[np.int64], second: NDArray[np.uint16], second_rows: NDArray[np.int64]
) -> NDArray[np.uint8]: ...

class Chooser:
    def __init__(self, documents: int, rows: int, needed: int, capacity: int) -> None: ...
    def choose(
        self,
        later: NDArray[np.int64],
        earlier: NDArray[np.int64],
        agreed: NDArray[np.uint8],
        window: NDArray[np.uint16],
        first: int,
    ) -> NDArray[np.int64]: ...
