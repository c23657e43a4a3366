import numpy as np
from numpy.typing import NDArray

def find(
    old: NDArray[np.uint8],
    old_offsets: NDArray[np.int64],
    new: NDArray[np.uint8],
    new_offsets: NDArray[np.int64],
    edits: NDArray[np.uint8],
    offsets: NDArray[np.int64],
) -> bool: ...
def apply(
    old: NDArray[np.uint8],
    old_offsets: NDArray[np.int64],
    edits: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    new: NDArray[np.uint8],
    new_offsets: NDArray[np.int64],
) -> None: ...
