import numpy as np
from numpy.typing import NDArray

def spread_rows(
    source: NDArray[np.uint8], offsets: NDArray[np.int64], target: NDArray[np.uint8], starts: NDArray[np.int64]
) -> None: ...
