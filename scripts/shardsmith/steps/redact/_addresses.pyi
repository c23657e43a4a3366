import numpy as np
from numpy.typing import NDArray

def replace(
    content: NDArray[np.uint8], offsets: NDArray[np.int64], replacements: list[bytes | None], growth: NDArray[np.int64]
) -> tuple[bytes | None, list[int]]: ...
