"""An example as the OpenAI-style messages that a trainer tokenizes itself."""

import json
from itertools import takewhile
from typing import Any, NamedTuple

from shardsmith.chat import messages
from shardsmith.chat.example import Example, with_system
from shardsmith.chat.messages import Message
from shardsmith.sources.faults import RecordError


class Exchange(NamedTuple):
    """A conversation, and the same parted into what the model is given and what it answers."""

    messages: list[Message]
    prompt: list[Message]
    answers: list[list[Message]]
    """None of a bare prompt, one, or the chosen and the rejected one. Only the last reply is an answer."""

    @classmethod
    def of(cls, example: Example, system: str | None, wants_answer: bool = True) -> "Exchange":
        """Unless an answer is wanted, a conversation that awaits one is a prompt as a whole. Raises RecordError."""
        sides = [list(map(_portable, with_system(side, system))) for side in example.sides]
        if len(sides) == 2:
            both = zip(sides[0][:-1], sides[1][:-1], strict=False)
            start = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], both))
            if not any(message["role"] == "user" for message in sides[0][:start]):
                raise RecordError("the two sides of the pair answer different questions", "Give both one prompt")
            return cls(sides[0], _unweighted(sides[0][:start]), [_unweighted(side[start:]) for side in sides])
        roles = [message["role"] for message in sides[0]]
        end = _after_last("assistant", roles)
        if not end or sides[0][end - 1].get("weight") == 0 or (end < len(roles) and not wants_answer):
            return cls(sides[0], _unweighted(sides[0]), [])
        start = _after_last("user", roles[:end])
        if context := [place for place in range(start, end) if sides[0][place].get("weight") == 0]:
            start = roles.index("assistant", context[-1] + 1)  # A trainer would train all of the answer.
        return cls(sides[0], _unweighted(sides[0][:start]), [sides[0][start:end]])

    @property
    def trains_a_turn(self) -> bool:
        return any(own["role"] == "assistant" and own.get("weight") != 0 for own in self.messages)

    @property
    def solution(self) -> str:
        """The text of the answer's last message, for a reward function to compare with."""
        content: str = self.answers[0][-1]["content"]
        return content


def _after_last(role: str, roles: list[str]) -> int:
    return len(roles) - roles[::-1].index(role) if role in roles else 0


def _unweighted(turns: list[Message]) -> list[Message]:
    return [{key: value for key, value in own.items() if key != "weight"} if len(own) > 2 else own for own in turns]


def _portable(message: Message) -> Message:
    """Return the form that transformers documents: the content is a string, and a call's arguments are an object."""
    if len(message) == 2 and type(message.get("content")) is str:
        return message
    message = {"role": message["role"], "content": "", **message}
    message["content"] = messages.text_of(message["content"])
    if calls := message.get("tool_calls"):
        message["tool_calls"] = [
            {**call, "function": {**call["function"], "arguments": _arguments(call["function"]["arguments"])}}
            for call in calls
        ]
    return message


def _arguments(given: Any) -> Any:
    try:
        return json.loads(given, strict=False) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        raise RecordError(f"a tool call's arguments are not JSON: {given[:40]!r}", "Correct them") from None
