"""SentencePiece models, `bpe` and `unigram`, learnt by the library from word counts. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from shardsmith.training.base import Recipe, Trained
from shardsmith.training.spm.options import Options

if TYPE_CHECKING:
    from shardsmith.tokenizers.ragged import Ragged
    from shardsmith.training.tally import Tally
    from shardsmith.training.words import Words


def check(recipe: Recipe) -> None:
    Options(recipe)


def counting_key(recipe: Recipe) -> dict[str, Any]:
    return Options(recipe).counting_key()


def count(texts: Iterable[Ragged], recipe: Recipe, tally: Tally) -> None:
    from shardsmith.training.spm.counting import count_words

    count_words(texts, Options(recipe), tally)


def train(words: Words, recipe: Recipe) -> Trained:
    from shardsmith.training.spm.learning import learn

    return learn(words, Options(recipe))
