"""The compiled encoder as an engine."""

import sys

import numpy as np

from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.kernel.model import Model


class Kernel:
    """Raises Unsupported where it cannot stand in for the library. The cache takes 48 bytes an entry."""

    def __init__(self, serialized: bytes, cache_bits: int = 20) -> None:
        try:
            from shardsmith.tokenizers.kernel._encoder import Encoder
        except ImportError:
            raise Unsupported("the compiled encoder was not built (install again with a C compiler)") from None
        if sys.byteorder != "little":
            raise Unsupported("this machine is big-endian")
        model = Model(serialized)
        self._type = id_type(model.vocab_size)
        self._encoder = Encoder(model, self._type.itemsize, cache_bits)

    def encode(self, texts: Ragged) -> Ragged:
        offsets = np.empty_like(texts.offsets)
        ids = self._encoder.encode(texts.values, texts.offsets, offsets)
        return Ragged(np.frombuffer(ids, self._type), offsets)
