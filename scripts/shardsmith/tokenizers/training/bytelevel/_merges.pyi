import numpy as np
from numpy.typing import NDArray

class Learner:
    def __init__(
        self, values: NDArray[np.uint8], offsets: NDArray[np.int64], ranks: NDArray[np.int64], counts: NDArray[np.int64]
    ) -> None: ...
    def learn(self, most: int) -> list[tuple[int, int]]: ...
