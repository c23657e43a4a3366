"""Tokenizers: a module for each kind of model file, imported when first needed. They know nothing of the input."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.locate import is_json

if TYPE_CHECKING:
    from numpy.typing import NDArray


def load(path: Path, parse_special_tokens: bool = False) -> Tokenizer:
    if is_json(path):
        from shardsmith.tokenizers.huggingface import HuggingFace

        return HuggingFace(path, parse_special_tokens)
    from shardsmith.tokenizers.sentencepiece import SentencePiece

    return SentencePiece(path)


def load_decoder(path: Path, added: Mapping[str, int | None] | None = None) -> Callable[[NDArray[Any]], str]:
    """`added` has the ids that were put around lines and documents: `newline` becomes a line end, the rest nothing."""
    import numpy as np

    tokenizer = load(path)
    spellings = {id: "\n" if name == "newline" else "" for name, id in (added or {}).items() if id is not None}

    def decode(ids: NDArray[Any]) -> str:
        texts: list[str] = []
        start = 0
        for place in np.flatnonzero(np.isin(ids, list(spellings))).tolist():
            texts += tokenizer.decode(ids[start:place]), spellings[int(ids[place])]
            start = place + 1
        return "".join(texts) + tokenizer.decode(ids[start:])

    return decode
