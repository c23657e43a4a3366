"""The one form into which every layout of conversations is read."""

from itertools import takewhile
from typing import Any, NamedTuple

import msgpack

from shardsmith.chat import messages
from shardsmith.chat.messages import SETTING_ROLES, Message
from shardsmith.sources.faults import RecordError


class Example(NamedTuple):
    sides: list[list[Message]]
    """The whole conversation, or those with the chosen and the rejected answer. A turn of weight 0 is not trained."""
    tools: list[dict[str, Any]] | None
    variables: dict[str, Any]
    """For the template: the record's `chat_template_kwargs` and `documents`."""

    def packed(self) -> bytes:
        return bytes(msgpack.packb(self))

    @classmethod
    def unpacked(cls, content: bytes) -> "Example":
        return cls(*msgpack.unpackb(content))

    def transcript(self) -> str:
        """Return all that the example says, whatever its layout was. Dedup, test sets and the filters go by this."""
        return "\n\n".join([*(messages.transcript(side, self.tools) for side in self.sides), *self._documents()])

    def turns_and_setting(self) -> tuple[str, str]:
        """Return what is said in the turns, and apart from it the system prompt and tools, which many share."""
        every = [message for side in self.sides for message in side]
        turns = messages.transcript([own for own in every if own["role"] not in SETTING_ROLES], None)
        setting = messages.transcript([own for own in every if own["role"] in SETTING_ROLES], self.tools)
        return "\n\n".join([turns, *self._documents()]), setting

    def last_answers(self) -> str:
        """Return the assistant's turn with which each side ends, if it does."""
        return messages.transcript([side[-1] for side in self.sides if side and side[-1]["role"] == "assistant"], None)

    def _documents(self) -> list[str]:
        documents = self.variables.get("documents")
        return [f"documents: {messages.sorted_json(documents)}"] if documents else []


def sides_of(prompt: list[Message] | None, answers: list[list[Message]]) -> list[list[Message]]:
    """Return a whole conversation for each answer, or an empty one for an empty answer. Raises RecordError."""
    if not answers:
        return [list(map(untrained, prompt or []))]
    if (prompt is None and len(answers) == 1) or not all(answers):
        return answers
    start = prompt or []
    if len(answers) == 2:
        start, answers = _split_pair(start, *answers)
        if not any(message["role"] == "user" for message in (*start, *answers[0])):
            raise RecordError("the pair has no user's message", "Name the field with its question in `prompt`")
    start = [untrained(message) for message in start]
    return [start + answer for answer in answers]


def untrained(message: Message) -> Message:
    return message | {"weight": 0} if message["role"] == "assistant" else message


def _split_pair(
    prompt: list[Message], chosen: list[Message], rejected: list[Message]
) -> tuple[list[Message], list[list[Message]]]:
    """Many sets of preferences repeat the prompt at the start of a side, or have it only there."""
    is_whole = [side[0]["role"] in (*SETTING_ROLES, "user") for side in (chosen, rejected)]
    if all(is_whole):
        both = takewhile(lambda pair: pair[0] == pair[1], zip(chosen[:-1], rejected[:-1], strict=False))
        shared = [message for message, _ in both]
        return shared, [chosen[len(shared) :], rejected[len(shared) :]]
    if is_whole[0]:
        return chosen[:-1], [chosen[-1:], rejected]
    if prompt[-len(chosen) :] == chosen:
        return prompt[: -len(chosen)], [chosen, rejected]
    return prompt, [chosen, rejected]


def with_system(side: list[Message], system: str | None) -> list[Message]:
    """A conversation's own system prompt comes before any other."""
    if not (system and side) or side[0]["role"] in SETTING_ROLES:
        return side
    return [{"role": "system", "content": system}, *side]


def with_history(side: list[Message], history: list[Message]) -> list[Message]:
    start = sum(1 for _ in takewhile(lambda message: message["role"] in SETTING_ROLES, side))
    return [*side[:start], *history, *side[start:]] if side else side


def lists_tools_itself(side: list[Message], tools: list[dict[str, Any]]) -> bool:
    """Hermes data has the tools in its system prompt as well as beside it, and a template would list them again."""
    system = messages.text_of(side[0].get("content")) if side[0]["role"] in SETTING_ROLES else ""
    return "<tools>" in system and all(str(tool.get("function", tool).get("name")) in system for tool in tools)
