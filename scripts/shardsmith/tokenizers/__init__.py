"""Tokenizers: a module for each kind of model file, imported when first needed. They know nothing of the input."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shardsmith.tokenizers import locate
from shardsmith.tokenizers.base import Tokenizer

if TYPE_CHECKING:
    from numpy.typing import NDArray


def load(model: locate.Model | Path, parse_special_tokens: bool = False) -> Tokenizer:
    """A path stands for a file that is named outright."""
    model = locate.named(model) if isinstance(model, Path) else model
    if locate.is_json(model.path):
        from shardsmith.tokenizers.huggingface import HuggingFace

        return HuggingFace(model.path, parse_special_tokens, model.side_files)
    if model.side_files:
        from shardsmith.tokenizers.extended import ExtendedSentencePiece

        return ExtendedSentencePiece(model, parse_special_tokens)
    from shardsmith.tokenizers.sentencepiece import SentencePiece

    return SentencePiece(model.path)


def load_decoder(path: Path, added: Mapping[str, int | None] | None = None) -> Callable[[NDArray[Any]], str]:
    """For the model file of a data set, whose side files lie beside it."""
    return partial(decode, load(locate.with_side_files(path)), added=added or {})


def decode(
    tokenizer: Tokenizer, ids: NDArray[Any], added: Mapping[str, int | None], keep_special_tokens: bool = False
) -> str:
    """`added` has the ids that were put around lines and documents: `newline` becomes a line end, the rest nothing."""
    import numpy as np

    spellings = {
        id: "\n" if name == "newline" else ""
        for name, id in added.items()
        if id is not None and (name == "newline" or not keep_special_tokens)
    }
    texts: list[str] = []
    start = 0
    for place in np.flatnonzero(np.isin(ids, list(spellings))).tolist():
        texts += tokenizer.decode(ids[start:place], keep_special_tokens), spellings[int(ids[place])]
        start = place + 1
    return "".join(texts) + tokenizer.decode(ids[start:], keep_special_tokens)
