from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.steps.filters.rules import Heuristic, Splitting

class Judge:
    cleans: bool
    def __init__(
        self, rules: Sequence[Heuristic], cleaning: Mapping[str, Any], stop_words: Sequence[str], splitting: Splitting
    ) -> None: ...
    def judge(
        self, content: NDArray[np.uint8], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int16], NDArray[np.float64], NDArray[np.int64], NDArray[np.uint8], NDArray[np.int64]]:
        """For each text: the first rule that it fails or -1, what that rule measured or 0, and the lines that it lost.

        Then, if it `cleans`, the content and offsets of the new texts. One that has failed is empty.
        """

def split(text: str, splitting: Splitting = ...) -> tuple[list[str], int]:
    """The words of a text, and the number of its sentences."""

def use_avx2(wanted: bool) -> None:
    """AVX2 is used where the processor has it. Tests switch it off to reach the code of other processors."""
