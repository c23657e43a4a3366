"""Brings OpenAI and ShareGPT conversations into the form that chat templates take."""

import json
from typing import Any

from shardsmith.sources.faults import RecordError
from shardsmith.sources.kinds.json.json_shapes import is_conversation

Message = dict[str, Any]

ROLES = frozenset({"system", "developer", "user", "assistant", "tool"})
SETTING_ROLES = "system", "developer"
_OTHER_NAMES = {
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "model", "function_call"), "assistant"),
    **dict.fromkeys(("function", "function_response", "observation", "ipython"), "tool"),
}
_REASONING_KEYS = "reasoning_content", "thinking", "reasoning"
_TEXT_PARTS = "text", "input_text", "output_text"
_FLAGS = "weight", "loss", "train", "training", "loss_mask", "loss_weight"
"""Each says whether a turn is trained, and `masked` says the opposite."""
_LEFT_OUT = frozenset({"role", "content", "thinking", "reasoning", *_FLAGS})
KNOWN_KEYS = frozenset({"role", "content", "weight", "tool_calls", "tool_call_id", *_REASONING_KEYS})
"""Any other key of a message has an effect only if the template reads it."""
sorted_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode


def is_conversation_json(text: str) -> bool:
    """Whether a text holds a list of messages, as a cell of a CSV file may."""
    try:
        return is_conversation(json.loads(text))
    except (ValueError, RecursionError):
        return False


def parse(text: str | None, field: str) -> list[Message]:
    given = loaded(text, f"`{field}`") if text else None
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
    return messages


def parse_history(text: str | None) -> list[Message]:
    """Alpaca's earlier turns are pairs of a question and its answer. Others have them as messages."""
    cure = "Make it one. If it holds no earlier turns, name it in `keep`"
    if not (given := loaded_or_text(text)) or is_conversation(given):
        return parse(text, "history")
    if not (
        isinstance(given, list) and all(isinstance(own, list) and list(map(type, own)) == [str, str] for own in given)
    ):
        raise RecordError("`history` is not a list of pairs of a question and an answer", cure)
    return [
        {"role": role, "content": said} for own in given for role, said in zip(("user", "assistant"), own, strict=True)
    ]


def parse_system(text: str | None) -> str | None:
    """Anthropic's system prompt may be a list of text parts."""
    if text and text.startswith("[{") and _is_content(given := loaded_or_text(text)):
        return text_of(_content(given, "`system`"))
    return text


def parse_tools(text: str | list[Any] | None) -> list[dict[str, Any]] | None:
    """None for an empty list too, for which some templates would still explain how to call tools."""
    if not (text and (given := loaded(text, "`tools`"))):
        return None
    tools: list[Any] = [loaded(tool, "`tools`") for tool in given] if isinstance(given, list) else [None]
    if not all(isinstance(tool, dict) for tool in tools):
        raise RecordError("`tools` is not a list of JSON schemas", "Make it one")
    # ShareGPT and OpenAI's older `functions` have the bare schemas.
    return [
        {"type": "function", "function": tool}
        if "name" in tool and "function" not in tool and "type" not in tool
        else tool
        for tool in tools
    ]


def text_of(content: str | list[dict[str, str]] | None) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content or ())


def transcript(messages: list[Message], tools: list[dict[str, Any]] | None) -> str:
    """All that a conversation says, as one text, whatever its layout was. Dedup and the filters go by this."""
    lines = [
        f"{own['role']}: {own['content']}" if len(own) == 2 and type(own.get("content")) is str else _line(own)
        for own in messages
    ]
    return "\n\n".join([*lines, f"tools: {sorted_json(tools)}"] if tools else lines)


def _line(message: Message) -> str:
    """A weight says what is trained, and not what is said, so it is left out."""
    others = {key: value for key, value in message.items() if key not in _LEFT_OUT}
    return f"{message['role']}: {text_of(message.get('content'))}" + (f"\n{sorted_json(others)}" if others else "")


def loaded(value: Any, what: str) -> Any:
    """Tables often hold JSON as text."""
    try:
        return json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise RecordError(f"{what} is text, and not JSON: {value[:40]!r}", "Correct it") from None


def loaded_or_text(text: str | None) -> Any:
    try:
        return loaded(text, "")
    except RecordError:
        return text


def _standard(given: Any, place: str) -> Message:
    if not isinstance(given := loaded(given, place), dict):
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
    if role == "assistant" and isinstance(message.get("content"), list):
        _take_out_parts(message, place)
    if calls := message.pop("content" if name == "function_call" else "function_call", None):
        calls = loaded(calls, place)
        message["tool_calls"] = [
            {"type": "function", "function": call} for call in (calls if isinstance(calls, list) else [calls])
        ]
    if calls := loaded(message.pop("tool_calls", None) or None, f"`tool_calls` in {place}"):
        message["tool_calls"] = _calls(calls, place)
    _settle_weight(message, place)
    if role == "tool" and not _is_content(message.get("content", "")):
        message["content"] = json.dumps(message["content"], ensure_ascii=False)
    if reasoning := [message[key] for key in _REASONING_KEYS if key in message]:
        if not isinstance(reasoning[0], str):
            raise RecordError(f"the reasoning in {place} is no text", "Make it a string")
        message = {"thinking": reasoning[0], **message, "reasoning_content": reasoning[0]}  # as transformers does
    if "content" in message or not (calls or reasoning):
        message["content"] = _content(message.get("content"), place)
    return message


def _take_out_parts(message: Message, place: str) -> None:
    """LlamaFactory writes reasoning and tool calls as parts of the content."""

    def is_of(kind: str, part: Any) -> bool:
        return isinstance(part, dict) and part.get("type") == kind and isinstance(part.get("value"), str)

    parts = message["content"]
    if reasoning := [part["value"] for part in parts if is_of("reasoning", part)]:
        message["reasoning_content"] = "".join(reasoning)
    if calls := [loaded(part["value"], f"a tool call in {place}") for part in parts if is_of("tool_call", part)]:
        message["tool_calls"] = [{"type": "function", "function": call} for call in calls]
    message["content"] = [part for part in parts if not (is_of("reasoning", part) or is_of("tool_call", part))]


def _settle_weight(message: Message, place: str) -> None:
    """Turn an assistant's flags into a `weight` of 0, or none. A flag that asks to train another role stays, unused."""
    if message.get("train_detail"):
        raise RecordError(f"{place} has `train_detail`, and only whole turns can be trained", "Remove it")
    flags = {key: message.pop(key) for key in (*_FLAGS, "masked") if key in message}
    for key, value in flags.items():
        if value not in (0, 1):
            raise RecordError(f"{place} has the {key} {value!r:.40}", "Make it 0 or 1")
    if message["role"] != "assistant":
        message |= {key: value for key, value in flags.items() if value and key not in ("weight", "masked")}
    elif any(bool(value) == (key == "masked") for key, value in flags.items()):
        message["weight"] = 0


def _is_content(given: Any) -> bool:
    """Whether it is a text or a list of parts, rather than a tool's result as it stands."""
    first = given[0] if isinstance(given, list) and given else None
    is_part = isinstance(first, dict) and first.get("type") in (*_TEXT_PARTS, "image", "image_url")
    return isinstance(given, str) or is_part


def _content(given: Any, place: str) -> str | list[dict[str, str]]:
    if isinstance(given, str):
        return given
    cure = "Make its content a string, or a list of text parts"
    if not isinstance(given, list):
        raise RecordError(f"{place} is no text: its content is {sorted_json(given)[:40]}", cure)
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in given]
    texts: list[Any] = []
    for part in parts:
        is_text = isinstance(part, dict) and part.get("type") in _TEXT_PARTS
        texts.append(
            next((part[key] for key in ("text", "value", "content") if key in part), None) if is_text else None
        )
        if not isinstance(texts[-1], str):
            raise RecordError(f"{place} is no text: it has the part {sorted_json(part)[:60]}", cure)
    return [{"type": "text", "text": text} for text in texts] or ""


def _calls(given: Any, place: str) -> list[dict[str, Any]]:
    calls: list[Any] = [loaded(call, place) for call in given] if isinstance(given, list) else [None]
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
