"""The names under which records hold the parts of a fine-tuning example. `run` and `init` share this table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from shardsmith.chat import messages
from shardsmith.chat.messages import Message

CONVERSATIONS = "messages", "conversations", "conversation"
_NESTED_CONVERSATION = "input.messages"
_QUESTIONS = "prompt", "instruction", "question", "query", "problem"
ANSWER_LISTS = ("answers.text",)
"""These hold several answers that are all right, as in SQuAD. The first is taken."""
_ANSWERS = "completion", "output", "response", "solution", "answer", *ANSWER_LISTS
_USUAL_QUESTION = {"output": "instruction", "response": "instruction", "solution": "problem", "answer": "question"}
"""By answer, the question to take first. A `prompt` beside Alpaca's fields often holds the answer as well."""
_PAIRS = (
    ("chosen", "rejected"),
    ("preferred_output", "non_preferred_output"),
    ("chosen_response", "rejected_response"),
    ("response_chosen", "response_rejected"),
    ("chosen_messages", "rejected_messages"),
    ("response_j", "response_k"),
)
_REJECTED_ALONE = "rejected_response", "rejected_messages"
"""These stand beside a whole example, whose own answer is the chosen one."""

BESIDE_QUESTION = "input", "context"
SYSTEM = "system", "system_prompt", "system_message"
HISTORY = ("history",)
TOOLS = "tools", "functions"
TEMPLATE_ARGUMENTS = ("chat_template_kwargs",)
DOCUMENTS = ("documents",)
LABELS = "label", "kto_tag"
MEDIA = "images", "image", "audios", "audio", "videos", "video"
REJECTED = tuple(dict.fromkeys([*(rejected for _, rejected in _PAIRS), *_REJECTED_ALONE]))
_LONGEST_CHANCE_MATCH = 32


@dataclass(frozen=True)
class Layout:
    """Where records have their example, by dotted paths."""

    prompt: tuple[str, ...]
    """One field, or several texts that make the user's message. Empty if `completion` is a whole conversation."""
    completion: str
    rejected: str | None = None


def recognise(paths: Iterable[str]) -> Layout | None:
    """Return the layout of records that have these fields. Letter case makes no difference."""
    present = {path.lower(): path for path in reversed(list(paths))}

    def find(*names: str) -> str | None:
        return next((present[name] for name in names if name in present), None)

    conversation = find(*CONVERSATIONS, _NESTED_CONVERSATION)
    for chosen, rejected in _PAIRS:
        if chosen in present and rejected in present:
            prompt = (conversation,) if conversation else _question(present, chosen)
            return Layout(prompt, present[chosen], present[rejected])
    if conversation:
        return Layout((), conversation, find(*_REJECTED_ALONE))
    if (answer := find(*_ANSWERS)) and (question := _question(present, answer.lower())):
        return Layout(question, answer, find(*_REJECTED_ALONE))
    return None


def messages_in(path: str, text: str | None) -> list[Message]:
    """Return the messages in the JSON of a nested field. Raises RecordError."""
    if path.lower() not in ANSWER_LISTS:
        return messages.parse(text, path)
    answer = next(iter(messages.loaded(text, f"`{path}`") or ()), None)
    return [{"role": "assistant", "content": answer}] if answer else []


def is_quoted(text: str, question: str) -> bool:
    """Return whether a question already holds the text of a field that stands beside it.

    A short text may be in it by chance, so it must fill a line, or the rest of one after a colon.
    """
    if (text := text.strip()) not in question:
        return False
    return len(text) > _LONGEST_CHANCE_MATCH or bool(
        re.search(rf"(?m)(?:^|:)[ \t]*{re.escape(text)}[ \t\r]*$", question)
    )


def bare_prompt(paths: Iterable[str]) -> tuple[str, ...]:
    """Return the fields of the question, for records that have no answer."""
    return _question({path.lower(): path for path in reversed(list(paths))}, "")


def _question(present: dict[str, str], answer: str) -> tuple[str, ...]:
    """An instruction comes before its input, and a question after the passage that it asks about."""
    name = next((name for name in (_USUAL_QUESTION.get(answer, "prompt"), *_QUESTIONS) if name in present), None)
    if name is None:
        names = ["input"] * ("output" in present)
    else:
        names = [name, "input", "context"] if name == "instruction" else ["context", name, "input"]
    return tuple(present[own] for own in names if own in present)
