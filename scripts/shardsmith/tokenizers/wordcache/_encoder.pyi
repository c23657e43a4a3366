from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.wordcache.cuts import Cuts

class Model: ...

class WordPiece(Model):
    def __init__(
        self, firsts: dict[bytes, int], continuations: dict[bytes, int], unknown_id: int, most_characters: int
    ) -> None: ...

class Unigram(Model):
    def __init__(self, pieces: dict[bytes, int], scores: NDArray[np.float64], unknown_id: int) -> None: ...

class PlainWords:
    def __init__(self, model: Model, normal_form: Callable[[str], str | None], added: Iterable[bytes]) -> None: ...

class Encoder:
    def __init__(
        self,
        cuts: Cuts,
        encode: Callable[[list[str]], list[list[int]]],
        plain: PlainWords | None,
        width: int,
        cache_bits: int,
        portable: bool,
    ) -> None: ...
    def encode(self, text: NDArray[np.uint8], offsets: NDArray[np.int64]) -> tuple[memoryview, memoryview]: ...
