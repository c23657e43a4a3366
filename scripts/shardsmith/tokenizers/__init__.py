"""Tokenizers: a module for each kind of model file, imported when first needed. They know nothing of the input."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shardsmith.tokenizers import locate
from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.rank_settings import Settings

if TYPE_CHECKING:
    from numpy.typing import NDArray

_kept: dict[tuple[str, bool], Tokenizer] = {}


def keep(model: locate.ModelFiles, parse_special_tokens: bool) -> None:
    """Load a model now. `load` then gives it for files of the same content, also in a process forked from this one."""
    key = locate.identity(model), parse_special_tokens
    if key not in _kept:
        _kept.clear()
        _kept[key] = load(model, parse_special_tokens)


def prepare_kept() -> None:
    """Spare the forks the reading of a kept tokenizer.json for the compiled encoder. Raises Unsupported."""
    for tokenizer in _kept.values():
        if prepare := getattr(tokenizer, "prepare_kernel", None):
            prepare()


def kept(model: locate.ModelFiles) -> Tokenizer | None:
    """The model if `keep` has loaded it, whether or not it parses special tokens."""
    return next((tokenizer for (identity, _), tokenizer in _kept.items() if identity == locate.identity(model)), None)


def load(model: locate.ModelFiles | Path, parse_special_tokens: bool = False, decodes_only: bool = False) -> Tokenizer:
    """A path stands for a file that is named outright.

    With `decodes_only` a large model loads in a third of the time, but may split a text into smaller tokens.
    """
    model = locate.named(model) if isinstance(model, Path) else model
    kind = locate.stored_name(model.path)
    if _kept and (loaded := _kept.get((locate.identity(model), parse_special_tokens))):
        return loaded
    if kind in (locate.TEKKEN, locate.RANKS):
        from shardsmith.tokenizers import ranks
        from shardsmith.tokenizers.tiktoken import Tiktoken

        return Tiktoken(ranks.read(model), parse_special_tokens)
    if kind in (locate.JSON, locate.VOCAB):
        from shardsmith.tokenizers.huggingface import HuggingFace

        return HuggingFace(model.path, parse_special_tokens, model.side_files, decodes_only)
    if model.side_files:
        from shardsmith.tokenizers.extended import ExtendedSentencePiece

        return ExtendedSentencePiece(model, parse_special_tokens)
    from shardsmith.tokenizers.sentencepiece import SentencePiece

    return SentencePiece(model.path)


def load_ranks(path: Path, settings: Settings, parse_special_tokens: bool = False) -> Tokenizer:
    """Load a rank file whose settings come from a config."""
    from shardsmith.tokenizers.ranks import read_ranks
    from shardsmith.tokenizers.tiktoken import Tiktoken

    return Tiktoken(read_ranks(path, settings), parse_special_tokens)


def load_decoder(path: Path, added: Mapping[str, int | None] | None = None) -> Callable[[NDArray[Any]], str]:
    """For the model file of a data set, whose side files lie beside it."""
    return partial(decode, load(locate.with_side_files(path), decodes_only=True), added=added or {})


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
