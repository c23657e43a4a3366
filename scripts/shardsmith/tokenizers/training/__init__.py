"""Train a tokenizer as a map-reduce: count each part's words, merge the counts, learn from them. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.tokenizers.training.base import Family, Recipe, Trained

if TYPE_CHECKING:
    from shardsmith.core.ragged import Ragged

__all__ = ["Recipe", "Trained", "check", "count", "counting_key", "merge", "train"]

COUNTS_VERSION = 2
"""Raised whenever the same text would give another counts file."""
_FAMILIES = {"bpe": "spm", "unigram": "spm", "byte-bpe": "bytelevel"}


def _family(recipe: Recipe) -> Family:
    if recipe.train not in _FAMILIES:
        raise ShardsmithError(f"Cannot train {recipe.train!r}. Choose one of {', '.join(_FAMILIES)}.")
    return import_module(f"{__name__}.{_FAMILIES[recipe.train]}")


def check(recipe: Recipe) -> None:
    """Refuse what can be seen to be impossible without reading the corpus."""
    family = _family(recipe)
    recipe.check()
    family.check(recipe)


def counting_key(recipe: Recipe) -> dict[str, Any]:
    """All that `count` and `merge` take from the recipe."""
    return {"version": COUNTS_VERSION, "capacity": recipe.capacity, **_family(recipe).counting_key(recipe)}


def count(texts: Iterable[Ragged], recipe: Recipe, target: Path) -> None:
    """Count the words in blocks of documents, which are valid UTF-8."""
    from shardsmith.tokenizers.training.tally import Tally

    tally = Tally(recipe.capacity)
    _family(recipe).count(texts, recipe, tally)
    tally.words().write(target)


def merge(counts: list[Path], recipe: Recipe, target: Path) -> None:
    """Add up counts files, in memory that does not grow with their number."""
    from shardsmith.tokenizers.training.tally import Tally
    from shardsmith.tokenizers.training.words import Words

    if len(counts) == 1:
        Words.read(counts[0]).write(target)
        return
    tally = Tally(recipe.capacity)
    for path in counts:
        tally.add_words(Words.read(path))
    tally.words().write(target)


def train(counts: Path, recipe: Recipe) -> Trained:
    from shardsmith.tokenizers.training.words import Words

    return _family(recipe).train(Words.read(counts), recipe)
