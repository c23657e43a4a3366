"""The compiled SentencePiece encoder as an engine.

It finds words 64 bytes at a time, with AVX2 or the compiler's own vectors. The encoders have no AVX-512 path, since
they mostly wait for their cache's memory: on Zen 5, one was 2% faster on English and 1% slower on mixed text.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers.compiled import import_compiled, saved_tables
from shardsmith.tokenizers.kernel import saved

if TYPE_CHECKING:
    from shardsmith.tokenizers.kernel.model import Model


class Kernel:
    """Raises Unsupported where it cannot stand in for the library.

    The cache takes 48 bytes an entry. A `portable` kernel does not use AVX2.
    """

    def __init__(self, source: bytes | saved.SavedModel, cache_bits: int = 20, portable: bool = False) -> None:
        """`source` is the content of a model file that the library has accepted, or what `load` has read."""
        compiled = import_compiled("shardsmith.tokenizers.kernel._encoder")
        self._model = model = _model_of(source)
        self._type = id_type(model.vocab_size)
        self._encoder = compiled.Encoder(model, self._type.itemsize, cache_bits, portable)

    def encode(self, texts: Ragged) -> Ragged:
        offsets = np.empty_like(texts.offsets)
        ids = self._encoder.encode(texts.values, texts.offsets, offsets)
        return Ragged(np.frombuffer(ids, self._type), offsets)

    def save(self, path: Path) -> None:
        """Write the model in the form that `load` starts from."""
        saved.save(self._model, path)

    @classmethod
    def load(cls, path: Path, cache_bits: int = 20, portable: bool = False) -> Self:
        """Start from a saved model, without the tokenizer's library. Raises InputError for any other file."""
        with saved_tables(path, saved.KIND) as (settings, arrays):
            return cls(saved.SavedModel(settings, arrays), cache_bits, portable)


def _model_of(source: bytes | saved.SavedModel) -> "Model | saved.SavedModel":
    if isinstance(source, saved.SavedModel):
        return source
    from shardsmith.tokenizers.kernel.model import Model

    return Model(source)
