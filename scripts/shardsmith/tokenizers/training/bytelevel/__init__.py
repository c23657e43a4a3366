"""Byte-level BPE with GPT-2's pre-tokenisation, written as a tokenizer.json. Cheap to import."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.tokenizers.training.base import NO_TEXT, Recipe, Trained, too_large
from shardsmith.tokenizers.training.bytelevel.serialising import refuse_clashes, tokenizer_json

if TYPE_CHECKING:
    from shardsmith.core.ragged import Ragged
    from shardsmith.tokenizers.training.tally import Tally
    from shardsmith.tokenizers.training.words import Words

BYTES = [bytes([byte]) for byte in range(256)]


def check(recipe: Recipe) -> None:
    for name in sorted(recipe.options.keys() - {"max_words"}):
        raise ShardsmithError(f"`byte-bpe` has no trainer option `{name}`. Remove it: the only one is `max_words`.")
    merges_wanted(recipe)
    refuse_clashes(BYTES, recipe.specials)
    require_compiled()


def require_compiled() -> None:
    modules = "shardsmith.tokenizers.training._table", f"{__name__}._merges"
    if sys.byteorder != "little" or not all(map(find_spec, modules)):
        raise ShardsmithError(
            "Byte-level BPE is trained by compiled code, which this installation lacks. "
            "Install Shardsmith again with a C compiler (on a little-endian machine), or use `train: bpe`."
        )


def merges_wanted(recipe: Recipe) -> int:
    fixed = len(BYTES) + len(recipe.specials)
    if recipe.vocab_size < fixed:
        raise ShardsmithError(
            f"A vocabulary of {recipe.vocab_size} tokens has no room for the bytes and the special tokens. "
            f"Set `vocab_size` to {fixed} or, to learn anything, well above."
        )
    return recipe.vocab_size - fixed


def counting_key(recipe: Recipe) -> dict[str, Any]:
    # What counts as a letter follows the Unicode version of the library.
    return {"family": "byte-level", "boundaries": sorted(recipe.specials), "tokenizers": version("tokenizers")}


def count(texts: Iterable[Ragged], recipe: Recipe, tally: Tally) -> None:
    require_compiled()
    from shardsmith.tokenizers.training._table import Specials, Table

    specials = Specials([token.encode() for token in recipe.specials])
    for block in texts:
        assert isinstance(tally.table, Table)
        tally.table.add_split(block.values, block.offsets, specials)
        tally.settle()


def learn(words: Words, most: int) -> tuple[list[bytes], list[tuple[bytes, bytes]]]:
    """The tokens in the order of their ids, and up to `most` merges."""
    import numpy as np

    from shardsmith.tokenizers.training.bytelevel._merges import Learner

    counts = np.unique(words.counts)
    pairs = Learner(words.values, words.offsets, np.searchsorted(counts, words.counts), counts).learn(most)
    tokens = BYTES.copy()
    for left, right in pairs:
        tokens.append(tokens[left] + tokens[right])
    return tokens, [(tokens[left], tokens[right]) for left, right in pairs]


def train(words: Words, recipe: Recipe) -> Trained:
    require_compiled()
    wanted = merges_wanted(recipe)
    if not len(words):
        raise ShardsmithError(NO_TEXT)
    words = words.pruned(recipe.options.get("max_words", recipe.capacity))
    tokens, merges = learn(words, wanted)
    if len(merges) < wanted:
        raise too_large(recipe.vocab_size, len(tokens) + len(recipe.specials), words)
    return Trained(tokenizer_json(tokens, merges, recipe.specials), words.notes())
