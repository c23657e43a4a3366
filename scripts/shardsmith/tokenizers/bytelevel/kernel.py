"""The compiled byte-level encoder as an engine."""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel.model import Model


class Kernel:
    """`reference` encodes the documents that NFC may change. The cache takes 48 bytes an entry."""

    def __init__(self, model: Model, reference: Callable[[str], NDArray[np.int64]], cache_bits: int) -> None:
        try:
            from shardsmith.tokenizers.bytelevel._encoder import Encoder
        except ImportError:
            raise Unsupported("the compiled encoder was not built (install again with a C compiler)") from None
        if sys.byteorder != "little":
            raise Unsupported("this machine is big-endian")
        self._type = id_type(model.vocab_size)
        self._encoder = Encoder(model, reference, self._type.itemsize, cache_bits)

    def encode(self, texts: Ragged) -> Ragged:
        offsets = np.empty_like(texts.offsets)
        ids = self._encoder.encode(texts.values, texts.offsets, offsets)
        return Ragged(np.frombuffer(ids, self._type), offsets)
