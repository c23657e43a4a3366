"""What to train, and what a family of trainers provides. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from shardsmith.core.errors import ShardsmithError

if TYPE_CHECKING:
    from shardsmith.core.ragged import Ragged
    from shardsmith.tokenizers.training.tally import Tally
    from shardsmith.tokenizers.training.words import Words

CAPACITY = 4_000_000
"""The distinct words that a job holds, unless `max_words` asks for more."""
FEWEST_WORDS = 1000
NO_TEXT = "The train split has no text to learn a tokenizer from. Check `input`, and the `split` of each source."


@dataclass(frozen=True)
class Recipe:
    train: str
    vocab_size: int
    special_tokens: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    reserved: list[str] = field(default_factory=list)
    """The tokens that the config names as bos, eos or newline."""

    @property
    def specials(self) -> list[str]:
        return list(dict.fromkeys([*self.special_tokens, *self.reserved]))

    @property
    def capacity(self) -> int:
        return max(CAPACITY, int(self.options.get("max_words", 0)))

    def check(self) -> None:
        """What holds for every family."""
        if not 0 < self.vocab_size < 1 << 30:
            raise ShardsmithError(
                f"A vocabulary cannot have {self.vocab_size} tokens. Set `vocab_size` to, say, 32000."
            )
        if "" in self.specials:
            raise ShardsmithError("A special token is empty. Remove it from `special_tokens`.")
        most = self.options.get("max_words", CAPACITY)
        if type(most) is not int or most < FEWEST_WORDS:
            raise ShardsmithError(f"The option `max_words` is {most!r}. Give a whole number of {FEWEST_WORDS} or more.")


class Trained(NamedTuple):
    model: bytes
    notes: list[str]
    """Lines for the user."""


class Family(Protocol):
    """A module."""

    def check(self, recipe: Recipe) -> None: ...

    def counting_key(self, recipe: Recipe) -> dict[str, Any]: ...

    def count(self, texts: Iterable[Ragged], recipe: Recipe, tally: Tally) -> None: ...

    def train(self, words: Words, recipe: Recipe) -> Trained: ...


def too_large(asked: int, works: int, words: Words) -> ShardsmithError:
    cure = "raise the option `max_words`, to prune less" if words.threshold > 1 else "add more text"
    return ShardsmithError(
        f"The corpus has too few words for a vocabulary of {asked} tokens. Set `vocab_size` to {works}, or {cure}."
    )
