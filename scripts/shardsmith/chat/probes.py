"""Small conversations whose rendering shows how a template works. Each text in them is a word of its own."""

from typing import Any

from shardsmith.chat.messages import Message
from shardsmith.chat.sandbox import GENERATION, Template
from shardsmith.sources.faults import RecordError

RULES, QUESTION, ANSWER, FOLLOW_UP, LAST_ANSWER = "Zrules", "Zquestion", "Zanswer", "Zfollowup", "Zlast"
THOUGHT, REMARK, FUNCTION, PURPOSE = "Zthought", "Zremark", "zfunction", "Zpurpose"
ARGUMENTS, RESULTS = ("Zhere", "Zthere"), ("Zsunny", "Zrainy")

_PARAMETERS = {"type": "object", "properties": {"at": {"type": "string", "description": "Where"}}, "required": ["at"]}
TOOLS = [{"type": "function", "function": {"name": FUNCTION, "description": PURPOSE, "parameters": _PARAMETERS}}]


def said(role: str, content: Any, **others: Any) -> Message:
    return {"role": role, "content": content, **others}


def exchange() -> list[Message]:
    return [said("user", QUESTION), said("assistant", ANSWER), said("user", FOLLOW_UP), said("assistant", LAST_ANSWER)]


def with_reasoning() -> list[Message]:
    return [said("user", QUESTION), said("assistant", ANSWER, reasoning_content=THOUGHT, thinking=THOUGHT)]


def with_calls(count: int = 1) -> list[Message]:
    """A question, a message with `count` calls, their results and an answer."""
    ids = [f"call0000{number}" for number in range(count)]  # Mistral's templates insist on nine characters.
    calls = [
        {"id": id, "type": "function", "function": {"name": FUNCTION, "arguments": {"at": argument}}}
        for id, argument in zip(ids, ARGUMENTS, strict=False)
    ]
    results = [said("tool", result, tool_call_id=id, name=FUNCTION) for id, result in zip(ids, RESULTS, strict=False)]
    return [said("user", QUESTION), {"role": "assistant", "tool_calls": calls}, *results, said("assistant", ANSWER)]


def tried(template: Template, messages: list[Message], tools: Any = None, add_generation_prompt: bool = False) -> str:
    """The text, which is empty if the template refuses."""
    try:
        return template.render(messages, tools, add_generation_prompt).replace(GENERATION, "")
    except RecordError:
        return ""


def between(text: str, first: str, second: str | None = None) -> str:
    """What follows `first`, up to `second` or the end. Empty if either is missing."""
    rest = text.partition(first)[2]
    return rest if second is None else rest[: max(0, rest.find(second))]
