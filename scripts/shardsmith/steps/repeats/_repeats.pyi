from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

PLACE_BITS: int

def lines(text: NDArray[np.uint8], offsets: NDArray[np.int64]) -> NDArray[np.int64]: ...
def stripped_keys(
    text: NDArray[np.uint8], starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.uint64]: ...
def anchors(text: NDArray[np.uint8], offsets: NDArray[np.int64], length: int, window: int) -> NDArray[np.uint64]: ...
def extend(
    places: NDArray[np.int64],
    earlier: NDArray[np.int64],
    part: int,
    length: int,
    window: int,
    descriptor_of: Callable[[int], int],
) -> NDArray[np.int64]: ...
