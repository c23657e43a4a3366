import numpy as np
from numpy.typing import NDArray

def hash_entries(lines: bytes, hashes: NDArray[np.uint64]) -> tuple[int, int, int]: ...
def look_up(
    content: NDArray[np.uint8], offsets: NDArray[np.int64], hashes: NDArray[np.uint64], listed: NDArray[np.uint8]
) -> None: ...
