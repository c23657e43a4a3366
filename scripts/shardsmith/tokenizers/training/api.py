"""Byte-level BPE in one call."""

import os
from collections.abc import Iterable
from typing import BinaryIO

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.tokenizers.training import bytelevel
from shardsmith.tokenizers.training.base import Recipe
from shardsmith.tokenizers.training.words import Words

BLOCK = 1 << 20


def train_bpe(
    path: str | os.PathLike[str], vocab_size: int, special_tokens: Iterable[str] = ()
) -> tuple[dict[int, bytes], list[tuple[bytes, bytes]]]:
    """Learn byte-level BPE from a file, and return the vocabulary and the merges in order.

    The ids are the 256 bytes, a token per merge, and the special tokens: `vocab_size` in all, or fewer if
    the text runs out of pairs. The file's bytes are taken as they are, and one that is not valid UTF-8
    counts as punctuation. No word is pruned, so memory grows with the number of distinct words.
    """
    if isinstance(special_tokens, str):
        raise ShardsmithError(f"`special_tokens` is one string. Give a list: [{special_tokens!r}].")
    recipe = Recipe("byte-bpe", vocab_size, list(special_tokens or ()))
    recipe.check()
    wanted = bytelevel.merges_wanted(recipe)
    bytelevel.require_compiled()
    specials = [token.encode() for token in recipe.specials]
    try:
        with open(path, "rb") as file:
            words = _count(file, specials)
    except OSError as error:
        raise InputError(
            os.fspath(path), f"cannot be read ({error.strerror})", "Give the path of a text file"
        ) from error
    try:
        tokens, merges = bytelevel.learn(words, wanted)
    except OverflowError as error:
        raise InputError(os.fspath(path), str(error), "Train in the workflow, which prunes rare words") from None
    return dict(enumerate(tokens + specials)), merges


def _count(file: BinaryIO, specials: list[bytes]) -> Words:
    from shardsmith.tokenizers.training._table import Specials, Table

    table, finder, text = Table(), Specials(specials), b""
    while block := file.read(max(BLOCK, len(text))):  # so that a word of many blocks takes linear time
        text += block
        text = text[table.add_stream(text, finder, False) :]
    table.add_stream(text, finder, True)
    return Words.from_buffers(*table.export())
