"""SentencePiece models, `bpe` and `unigram`, learnt by the library from word counts. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from shardsmith.tokenizers.training.base import Recipe, Trained
from shardsmith.tokenizers.training.spm.options import Options

if TYPE_CHECKING:
    from shardsmith.core.ragged import Ragged
    from shardsmith.tokenizers.training.tally import Tally
    from shardsmith.tokenizers.training.words import Words


def check(recipe: Recipe) -> None:
    Options(recipe)


def counting_key(recipe: Recipe) -> dict[str, Any]:
    return Options(recipe).counting_key()


def count(texts: Iterable[Ragged], recipe: Recipe, tally: Tally) -> None:
    from shardsmith.tokenizers.training.spm.counting import count_words

    count_words(texts, Options(recipe), tally)


def train(words: Words, recipe: Recipe) -> Trained:
    from shardsmith.tokenizers.training.spm.learning import learn

    return learn(words, Options(recipe))
