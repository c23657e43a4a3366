"""Brings OpenAI and ShareGPT conversations into the form that chat templates take."""

import json
from typing import Any

from shardsmith.sources.faults import RecordError
from shardsmith.sources.json_shapes import is_conversation

Message = dict[str, Any]

USUAL_FIELDS = "messages", "conversations", "conversation"
ROLES = frozenset({"system", "developer", "user", "assistant", "tool"})
_OTHER_NAMES = {
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "model", "function_call"), "assistant"),
    **dict.fromkeys(("function", "function_response", "observation", "ipython"), "tool"),
}
_REASONING_KEYS = "reasoning_content", "thinking", "reasoning"
_TEXT_PARTS = "text", "input_text", "output_text"
_LEFT_OUT = "role", "content", "thinking", "reasoning", "weight"
_sorted_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode


def is_conversation_json(text: str) -> bool:
    """Whether a text holds a list of messages, as a cell of a CSV file may."""
    try:
        return is_conversation(json.loads(text))
    except (ValueError, RecursionError):
        return False


def parse(text: str | None, field: str, system: str | None = None) -> list[Message]:
    """`system` is the record's field of that name, which ShareGPT may have in place of a first message."""
    given = _loaded(text, f"`{field}`") if text else None
    if given is None:
        return []
    if is_conversation([given]):
        given = [given]
    if not isinstance(given, list):
        raise RecordError(f"`{field}` is not a list of messages", "Make it one")
    messages: list[Message] = []
    for message in given:
        try:
            is_plain = len(message) == 2 and message["role"] in ROLES and type(message["content"]) is str
        except (TypeError, KeyError):
            is_plain = False
        messages.append(message if is_plain else _standard(message, f"message {len(messages) + 1} of `{field}`"))
    if system and messages and "from" in given[0] and messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": system})
    return messages


def parse_tools(text: str | None) -> list[dict[str, Any]] | None:
    """None for an empty list too, for which some templates would still explain how to call tools."""
    if not (text and (given := _loaded(text, "`tools`"))):
        return None
    tools: list[Any] = [_loaded(tool, "`tools`") for tool in given] if isinstance(given, list) else [None]
    if not all(isinstance(tool, dict) for tool in tools):
        raise RecordError("`tools` is not a list of JSON schemas", "Make it one")
    return tools


def text_of(content: str | list[dict[str, str]] | None) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content or ())


def transcript(messages: list[Message], tools: list[dict[str, Any]] | None) -> str:
    """All that a conversation says, as one text, whatever its layout was. Dedup and the filters go by this."""
    lines = [
        f"{own['role']}: {own['content']}" if len(own) == 2 and type(own.get("content")) is str else _line(own)
        for own in messages
    ]
    return "\n\n".join([*lines, f"tools: {_sorted_json(tools)}"] if tools else lines)


def _line(message: Message) -> str:
    """A weight says what is trained, and not what is said, so it is left out."""
    others = {key: value for key, value in message.items() if key not in _LEFT_OUT}
    return f"{message['role']}: {text_of(message.get('content'))}" + (f"\n{_sorted_json(others)}" if others else "")


def _loaded(value: Any, what: str) -> Any:
    """Tables often hold JSON as text."""
    try:
        return json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise RecordError(f"{what} is text, and not JSON: {value[:40]!r}", "Correct it") from None


def _standard(given: Any, place: str) -> Message:
    if not isinstance(given := _loaded(given, place), dict):
        raise RecordError(f"{place} is not an object", "Give it a `role` and a `content`")
    message = {key: value for key, value in given.items() if value is not None}
    if "role" not in message and "from" in message:
        message["role"] = message.pop("from")
        if "value" in message:
            message["content"] = message.pop("value")
    name = message.get("role")
    role = _OTHER_NAMES.get(name.lower(), name.lower()) if isinstance(name, str) else None
    if role not in ROLES:
        problem = "has no role" if name is None else f"has the unknown role {str(name)[:40]!r}"
        raise RecordError(f"{place} {problem}", "Use system, user, assistant or tool")
    message["role"] = role
    if len(message) == 2 and type(message.get("content")) is str and name != "function_call":
        return message
    if calls := message.pop("content" if name == "function_call" else "function_call", None):
        calls = _loaded(calls, place)
        message["tool_calls"] = [
            {"type": "function", "function": call} for call in (calls if isinstance(calls, list) else [calls])
        ]
    if calls := _loaded(message.pop("tool_calls", None) or None, f"`tool_calls` in {place}"):
        message["tool_calls"] = _calls(calls, place)
    if (weight := message.pop("weight", 1)) not in (0, 1):
        raise RecordError(f"{place} has the weight {weight!r:.40}", "Make it 0 or 1")
    if not weight and role == "assistant":
        message["weight"] = 0
    if reasoning := [message[key] for key in _REASONING_KEYS if key in message]:
        if not isinstance(reasoning[0], str):
            raise RecordError(f"the reasoning in {place} is no text", "Make it a string")
        message = {"thinking": reasoning[0], **message, "reasoning_content": reasoning[0]}  # as transformers does
    if "content" in message or not (calls or reasoning):
        message["content"] = _content(message.get("content"), place)
    return message


def _content(given: Any, place: str) -> str | list[dict[str, str]]:
    if isinstance(given, str):
        return given
    cure = "Make its content a string, or a list of text parts"
    if not isinstance(given, list):
        raise RecordError(f"{place} is no text: its content is {_sorted_json(given)[:40]}", cure)
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in given]
    for part in parts:
        if not (isinstance(part, dict) and part.get("type") in _TEXT_PARTS and isinstance(part.get("text"), str)):
            raise RecordError(f"{place} is no text: it has the part {_sorted_json(part)[:60]}", cure)
    return [{"type": "text", "text": part["text"]} for part in parts] or ""


def _calls(given: Any, place: str) -> list[dict[str, Any]]:
    calls: list[Any] = [_loaded(call, place) for call in given] if isinstance(given, list) else [None]
    for number, call in enumerate(calls):
        if isinstance(call, dict) and "function" not in call:
            calls[number] = call = {**call, "type": "function", "function": call}
        function = call["function"] if isinstance(call, dict) else None
        if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
            cure = 'Write each as {"type": "function", "function": {"name": …, "arguments": …}}'
            raise RecordError(f"{place} has a tool call without a function's name", cure)
        if function.get("arguments") in (None, ""):
            function["arguments"] = {}
    return calls
