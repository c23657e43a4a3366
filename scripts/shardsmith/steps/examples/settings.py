"""The keys for fine-tuning: `chat`, `prompt` and `completion`."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, JsonValue, Tag

from shardsmith.engine.settings import Location, Section, Text, from_text, shown

KEYS = "chat", "prompt", "completion"


class Chat(Section):
    """How conversations are read and rendered."""

    field: Text | None = Field(default=None, description="The field with the messages. Default: by its usual names.")
    template: Location | None = Field(default=None, description="A Jinja file. Default: the tokenizer's template.")
    train_on: Literal["assistant", "last", "all"] = Field(default="assistant", description="Which turns are trained.")
    # The default is a fixed day, so that a rerun gives the same ids.
    date: datetime.date = Field(default=datetime.date(2025, 1, 1), description="What a template prints as today.")
    variables: dict[Text, JsonValue] = Field(
        default={}, alias="with", description="The template's variables. A record's own come first."
    )
    system: Text | None = Field(default=None, description="The system prompt of conversations that have none.")


class Pair(Section):
    """The two answers of a preference pair, each a field or a pattern."""

    chosen: Text
    rejected: Text
    """The better and the worse answer."""


def _switch(given: Any) -> Any:
    if not isinstance(given := from_text(given), bool | Mapping | Chat):
        raise ValueError(f"{shown(given)} will not do. It should be true, false or a mapping such as {{field: dialog}}")
    return given


def _pattern(given: Any) -> Any:
    if isinstance(given, Mapping) and None in given.values():
        raise ValueError('YAML reads this as a mapping. Put quotes around a pattern, as in "{output}"')
    return None if given == "null" else given


def _tag(given: Any) -> str:
    return " " if isinstance(given, Mapping | Section) else ""


ChatKey = Annotated[Annotated[bool, Tag("")] | Annotated[Chat, Tag(" ")], Discriminator(_tag), BeforeValidator(_switch)]
Prompt = Annotated[Text | None, BeforeValidator(_pattern)]
Completion = Annotated[
    Annotated[Annotated[Text, Tag("")] | Annotated[Pair, Tag(" ")], Discriminator(_tag)] | None,
    BeforeValidator(_pattern),
]


@dataclass(frozen=True)
class Tuning:
    """The three keys, as they hold for one source."""

    chat: Chat | None
    prompt: str | None
    completion: str | Pair | None

    @classmethod
    def of(cls, chat: bool | Chat, prompt: str | None, completion: str | Pair | None) -> Self | None:
        """None for a source of plain text. Raises ValueError."""
        if isinstance(completion, str) and not prompt:
            raise ValueError("`completion` goes with `prompt`. Set that too, or train on the whole text with `text`")
        if (prompt or completion) and isinstance(chat, Chat) and chat.field:
            key = "completion" if completion else "prompt"
            raise ValueError(f"`field` in `chat` and `{key}` both say where the conversation is. Leave one out")
        return (
            cls(Chat() if chat is True else chat or None, prompt, completion) if chat or prompt or completion else None
        )
