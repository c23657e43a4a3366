"""The compiled byte-level encoder as an engine."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers.base import BYTE_LEVEL_CACHE_BITS
from shardsmith.tokenizers.bytelevel.model import Added, Model
from shardsmith.tokenizers.compiled import built_once, import_compiled, save_tables, saved_tables

KIND = "byte-level"
SETTINGS = "split", "vocab_size", "ids_are_ranks", "ignore_merges", "prefix_space", "is_nfc"

Reference = Callable[[str], NDArray[Any]]
"""Gives the ids of a document that NFC may change. Only a model with `is_nfc` needs one."""


class Kernel:
    """Raises Unsupported. The cache takes 48 bytes an entry. A `portable` kernel does not use AVX2."""

    def __init__(
        self,
        model: Model,
        reference: Reference | None = None,
        cache_bits: int = BYTE_LEVEL_CACHE_BITS,
        portable: bool = False,
    ) -> None:
        compiled = import_compiled("shardsmith.tokenizers.bytelevel._encoder")
        if model.is_nfc and reference is None:
            raise ValueError("a model with NFC needs a reference")
        self.model, self._type = model, id_type(model.vocab_size)
        self._encoder = compiled.Encoder(model, reference, self._type.itemsize, cache_bits, portable)

    def encode(self, texts: Ragged) -> Ragged:
        offsets = np.empty_like(texts.offsets)
        ids = self._encoder.encode(texts.values, texts.offsets, offsets)
        return Ragged(np.frombuffer(ids, self._type), offsets)

    def save(self, path: Path) -> None:
        """Write the model in the form that `load` starts from."""
        model = self.model
        added = [[[token.content.hex(), *token[1:]] for token in group] for group in model.added]
        arrays = {"tokens": model.tokens.values, "offsets": model.tokens.offsets, "merges": model.merges}
        settings = {name: getattr(model, name) for name in SETTINGS} | {"added": added}
        save_tables(path, KIND, settings, arrays | {"classes": np.frombuffer(model.classes, np.uint8)})

    @classmethod
    def shared(cls, tables: Path | None, describe: Callable[[], Model], reference: Reference, cache_bits: int) -> Self:
        """Start from the saved `tables`. Only if they are not there yet is the model described, and saved there."""
        return built_once(
            tables, lambda: cls(describe(), reference, cache_bits), lambda path: cls.load(path, reference, cache_bits)
        )

    @classmethod
    def load(
        cls,
        path: Path,
        reference: Reference | None = None,
        cache_bits: int = BYTE_LEVEL_CACHE_BITS,
        portable: bool = False,
    ) -> Self:
        """Start from a saved model, without the tokenizer's library. Raises InputError for any other file."""
        with saved_tables(path, KIND) as (settings, arrays):
            added = [[Added(bytes.fromhex(text), *rest) for text, *rest in group] for group in settings.pop("added")]
            tokens, classes = Ragged(arrays["tokens"], arrays["offsets"]), arrays["classes"].tobytes()
            model = Model(tokens, arrays["merges"], classes=classes, added=added, **settings)
            return cls(model, reference, cache_bits, portable)
