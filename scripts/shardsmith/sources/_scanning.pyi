from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

def is_utf8(text: bytes | bytearray | memoryview) -> bool: ...
def line_ends_before(
    text: bytes | bytearray | memoryview, positions: NDArray[np.int64], counts: NDArray[np.int64]
) -> None: ...
def occurrences(text: bytes, wanted: bytes, starts: NDArray[np.int64]) -> int: ...
def strings(
    pieces: list[bytes | memoryview], keys: list[tuple[bytes, int]], targets: list[Any], as_json: Collection[int] = ()
) -> tuple[int, bytes] | None: ...
