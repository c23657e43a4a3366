"""Recognises the usual layouts of records for fine-tuning, classification and translation."""

from dataclasses import dataclass
from typing import Any

from shardsmith.chat import messages
from shardsmith.cli.survey.fields import Record
from shardsmith.sources.json_shapes import is_conversation

_QUESTIONS_AND_ANSWERS = [("prompt", "completion"), ("prompt", "response"), ("question", "answer")]
_LABELS = "label", "labels", "category", "class", "sentiment"
_SENTENCE_PAIRS = [("sentence1", "sentence2"), ("premise", "hypothesis"), ("question1", "question2")]


@dataclass(frozen=True)
class Layout:
    keys: dict[str, Any]
    """For the config."""
    note: str
    """On the first of them."""

    @property
    def is_fine_tuning(self) -> bool:
        return not self.keys.keys().isdisjoint({"chat", "completion"})


def recognise(records: list[Record], text: str | None) -> Layout | None:
    """`text` is the field that would otherwise be taken for the text."""
    values = {name: value for record in reversed(records) for name, value in record.items() if value is not None}
    return _preferences(values) or _conversations(values) or _instructions(values) or _labelled(values, text)


def _is_chat(value: Any) -> bool:
    return is_conversation(value) or (isinstance(value, str) and messages.is_conversation_json(value))


def _are_texts(values: Record, *names: str) -> bool:
    return all(isinstance(values.get(name), str) for name in names)


def _preferences(values: Record) -> Layout | None:
    sides = {"chosen": "chosen", "rejected": "rejected"}
    prompt = next((name for name in ("prompt", "question", "instruction") if name in values), None)
    keys = ({"prompt": prompt} if prompt else {}) | {"completion": sides}
    if all(_is_chat(values.get(side)) or _is_chat([values.get(side)]) for side in sides):
        return Layout({"chat": True, **keys}, "preference pairs of conversations")
    return Layout(keys, "preference pairs") if _are_texts(values, *sides) else None


def _conversations(values: Record) -> Layout | None:
    note = "conversations; only the assistant's turns are trained"
    chats = [name for name, value in values.items() if _is_chat(value)]
    if any(name in messages.USUAL_FIELDS for name in chats) or {"prompt", "completion"} <= set(chats):
        return Layout({"chat": True}, note)
    return Layout({"chat": {"field": chats[0]}}, note) if chats else None


def _instructions(values: Record) -> Layout | None:
    note = "not trained. Add `chat: true` to render both with the model's template"
    answer = next((name for name in ("output", "response") if _are_texts(values, "instruction", name)), None)
    if answer:
        more = "".join(f"{{{name}}}\n" for name in ("input", "context") if _are_texts(values, name))
        return Layout({"prompt": f"{{instruction}}\n{more}", "completion": f"{{{answer}}}"}, note)
    for question, answer in _QUESTIONS_AND_ANSWERS:
        if _are_texts(values, question, answer):
            prompt = question if answer == "completion" else f"{{{question}}}\n"
            return Layout({"prompt": prompt, "completion": answer}, note)
    return None


def _labelled(values: Record, text: str | None) -> Layout | None:
    languages = values.get("translation")
    if isinstance(languages, dict) and len(languages) >= 2 and _are_texts(languages, *languages):
        source, target, *_ = (f"translation.{code}" for code in languages)
        return Layout({"text": {"source": source, "target": target}}, "a guess at the direction of the translation")
    if not text or not (label := next((name for name in _LABELS if name in values and name != text), None)):
        return None
    for first, second in _SENTENCE_PAIRS:
        if _are_texts(values, first, second):
            return Layout({"text": f"{{{first}}}\n{{{second}}}", "keep": [label]}, "sentence pairs with a label")
    return Layout({"text": text, "keep": [label]}, "the field that holds the text; its label is stored beside it")
