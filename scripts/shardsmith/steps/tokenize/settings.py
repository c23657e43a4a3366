"""What the key `tokenizer` takes."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, JsonValue, Tag, model_validator

from shardsmith.engine.settings import Count, Location, Section, Text, not_boolean
from shardsmith.tokenizers.rank_settings import PATTERNS, Settings


class Training(Section):
    """A tokenizer, learnt from the train split."""

    train: Literal["bpe", "unigram", "byte-bpe"]
    """SentencePiece's BPE or unigram, or byte-level BPE."""
    vocab_size: Count = 32000
    """The number of tokens."""
    special_tokens: list[Text] = Field([], description="Tokens to reserve, such as `<|user|>`.")
    options: dict[str, JsonValue] = Field({}, description="Passed to SentencePiece's trainer.")


class RankFile(Section):
    """A tiktoken rank file, and what such a file leaves out."""

    tiktoken: Location = Field(description="The file, such as Llama 3's tokenizer.model.")
    pattern: Text = Field(description=f"How text is split into words: {', '.join(PATTERNS)}, or a regex.")
    special_tokens: dict[Text, Annotated[int, BeforeValidator(not_boolean)]] = Field(
        {}, description="The id of each special token."
    )
    nfc: bool | None = Field(None, description="Normalise text to NFC first. Default: only with the pattern qwen2.")

    @model_validator(mode="after")
    def _usable(self) -> Self:
        self.settings()
        return self

    def settings(self) -> Settings:
        return Settings.checked(self.pattern, self.special_tokens, self.nfc)


def _tokenizer_tag(given: Any) -> str:
    if isinstance(given, RankFile) or (isinstance(given, Mapping) and not {"tiktoken", "pattern"}.isdisjoint(given)):
        return "  "
    return " " if isinstance(given, Mapping | Training) else ""


TokenizerKey = Annotated[
    Annotated[Location, Tag("")] | Annotated[Training, Tag(" ")] | Annotated[RankFile, Tag("  ")],
    Discriminator(_tokenizer_tag),
]
