import numpy as np
from numpy.typing import NDArray

def add(counts: NDArray[np.uint32], ids: NDArray[np.uint16] | NDArray[np.uint32]) -> None: ...
