"""Templates disagree on the form of a message, and many leave out what they do not expect without a word."""

import json
from collections.abc import Callable
from typing import Any

from shardsmith.chat import probes
from shardsmith.chat.messages import ROLES, Message, text_of
from shardsmith.chat.probes import ANSWER, ARGUMENTS, QUESTION, RESULTS, RULES, said, tried
from shardsmith.chat.sandbox import Template
from shardsmith.core.errors import InputError
from shardsmith.sources.faults import RecordError

_NO_CONTENT: list[Message] = [{}, {"content": ""}, {"content": None}]
_RESULT_TAGS = "<tool_response>", "</tool_response>"
_CURE = "Name a `template` that has them, or take them out"


class Dialect:
    """The forms that one template renders. A message keeps its own form wherever that is one of them."""

    def __init__(self, template: Template) -> None:
        self._template = template
        self._needs_parts = False
        if not self._shows(probes.exchange()[:2], QUESTION, ANSWER):
            self._needs_parts = True
            if not self._shows(probes.exchange()[:2], QUESTION, ANSWER):
                raise InputError(template.name, self._failure(), "Correct it, or name another `template`")

        self._no_content = [own for own in _NO_CONTENT if self._shows_call(own, dict) or self._shows_call(own, _json)]
        usual = self._no_content[0] if self._no_content else {}
        self._takes_objects, self._takes_json = self._shows_call(usual, dict), self._shows_call(usual, _json)
        form = dict if self._takes_objects else _json
        self._shows_text_with_calls = self._shows_call({"content": probes.REMARK}, form)

        examples = {role: [said(role, RULES), *probes.exchange()[:2]] for role in ("system", "developer")}
        examples |= {"user": probes.exchange()[:2], "assistant": probes.exchange()[:2]}
        examples["tool"] = _calling(usual, form)
        words = {"user": QUESTION, "assistant": ANSWER, "tool": RESULTS[0]}
        self._roles = {role for role in ROLES if self._shows(examples[role], words.get(role, RULES))}
        self._takes_parts = {role for role in ROLES if self._shows_parts(examples[role], role, words.get(role, RULES))}
        self._tags_results = _RESULT_TAGS[0] in self._text(examples["tool"])
        self.plain_roles = set() if self._needs_parts else self._roles - ({"tool"} if self._tags_results else set())
        """Those whose messages need no change if they are just a role and a string."""
        self.shows_tools = self._shows(probes.exchange()[:2], probes.PURPOSE, tools=probes.TOOLS)
        self.shows_reasoning = self._shows(probes.with_reasoning(), probes.THOUGHT)

    def adapted(self, message: Message) -> Message:
        """Raises RecordError for a message that the template would leave out."""
        message = dict(message)
        if message["role"] == "developer" and "developer" not in self._roles:
            message["role"] = "system"
        if (role := message["role"]) not in self._roles:
            raise RecordError(f"the chat template has no place for {role} messages", _CURE)
        if "tool_calls" in message:
            message = self._with_calls_adapted(message)
        else:
            message.setdefault("content", "")
        if role == "tool" and self._tags_results and isinstance(message["content"], str):
            message["content"] = _without_result_tags(message["content"])
        if isinstance(message.get("content"), list) and role not in self._takes_parts:
            message["content"] = text_of(message["content"])
        return _in_parts(message) if self._needs_parts else message

    def _with_calls_adapted(self, message: Message) -> Message:
        if not self._no_content or (message.get("content") and not self._shows_text_with_calls):
            beside = " beside a text" * bool(self._no_content)
            raise RecordError(f"the chat template has no place for tool calls{beside}", _CURE)
        own = {"content": message["content"]} if "content" in message else {}
        if not message.get("content") and own not in self._no_content:
            message.pop("content", None)
            message |= self._no_content[0]
        message["tool_calls"] = [
            {**call, "function": {**call["function"], "arguments": self._arguments(call["function"]["arguments"])}}
            for call in message["tool_calls"]
        ]
        return message

    def _arguments(self, given: Any) -> Any:
        """OpenAI writes them as JSON text, which most templates would quote once more."""
        if not isinstance(given, str):
            return given if self._takes_objects else _json(given)
        try:
            return given if self._takes_json else json.loads(given)
        except (ValueError, RecursionError):
            raise RecordError(f"a tool call's arguments are not JSON: {given[:40]!r}", "Correct them") from None

    def _text(self, messages: list[Message], tools: Any = None) -> str:
        return tried(self._template, list(map(_in_parts, messages)) if self._needs_parts else messages, tools)

    def _shows(self, messages: list[Message], *words: str, tools: Any = None) -> bool:
        text = self._text(messages, tools)
        return all(word in text for word in words)

    def _shows_call(self, content: Message, form: Callable[[Any], Any]) -> bool:
        """Python's own spelling of an object or of None is a template's slip, and so is JSON in quotes."""
        text = self._text(_calling(content, form)[:2])
        if form is _json:
            return _json({"at": ARGUMENTS[0]}) in text
        return ARGUMENTS[0] in text and "{'at'" not in text and "None" not in probes.between(text, QUESTION)

    def _shows_parts(self, messages: list[Message], role: str, word: str) -> bool:
        in_parts = [_in_parts(own) if own["role"] == role else own for own in messages]
        return word in (text := self._text(in_parts)) and text == self._text(messages)

    def _failure(self) -> str:
        try:
            self._template.render(probes.exchange()[:2])
        except RecordError as error:
            return f"cannot render a question and its answer: {error.problem}"
        return "does not print the content of both a user's and an assistant's message"


def _without_result_tags(result: str) -> str:
    """Hermes data has the tags around a tool's result already, and the template adds its own."""
    text, (opening, closing) = result.strip(), _RESULT_TAGS
    return (
        text[len(opening) : -len(closing)].strip("\n")
        if text.startswith(opening) and text.endswith(closing)
        else result
    )


def _calling(content: Message, form: Callable[[Any], Any]) -> list[Message]:
    messages = probes.with_calls()
    messages[1] |= content
    function = messages[1]["tool_calls"][0]["function"]
    function["arguments"] = form(function["arguments"])
    return messages


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _in_parts(message: Message) -> Message:
    content = message.get("content")
    return {**message, "content": [{"type": "text", "text": content}]} if isinstance(content, str) else message
