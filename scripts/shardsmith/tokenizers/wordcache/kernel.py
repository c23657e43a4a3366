"""The compiled word cache as an engine."""

from collections.abc import Callable

import numpy as np

from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers.compiled import import_compiled
from shardsmith.tokenizers.library import Library
from shardsmith.tokenizers.wordcache.cuts import Cuts
from shardsmith.tokenizers.wordcache.plain import plain_words


class Kernel:
    """`encode` is the library's, and is asked for each word that the cache lacks. An entry takes 48 bytes.

    Given the `library`, it encodes plain words itself where it knows the model. A `portable` kernel does not
    use AVX2.
    """

    def __init__(
        self,
        cuts: Cuts,
        encode: Callable[[list[str]], list[list[int]]],
        vocab_size: int,
        cache_bits: int = 20,
        library: Library | None = None,
        portable: bool = False,
    ) -> None:
        compiled = import_compiled("shardsmith.tokenizers.wordcache._encoder")
        self._type = id_type(vocab_size)
        plain = library and plain_words(library, compiled)
        self._encoder = compiled.Encoder(cuts, encode, plain, self._type.itemsize, cache_bits, portable)

    def encode(self, texts: Ragged) -> Ragged:
        ids, offsets = self._encoder.encode(texts.values, texts.offsets)
        return Ragged(np.frombuffer(ids, self._type), np.frombuffer(offsets, np.int64))
