"""Recognises the usual layouts of records for fine-tuning, classification and translation."""

from dataclasses import dataclass
from typing import Any

from shardsmith.chat import layouts, messages
from shardsmith.cli.survey.fields import Record
from shardsmith.sources.kinds.json.json_shapes import is_conversation
from shardsmith.trainers.base import Holds

_CONVERSATIONS = "conversations; only the assistant's turns are trained"
_TRIPLETS = [("anchor", "positive", "negative"), ("query", "positive", "negative"), ("query", "pos", "neg")]
_LABELS = "label", "labels", "category", "class", "sentiment"
_LABELS_OF_PAIRS = *_LABELS, "gold_label", "is_duplicate", "score"
_SENTENCE_PAIRS = [("sentence1", "sentence2"), ("premise", "hypothesis"), ("question1", "question2")]


@dataclass(frozen=True)
class GuessedKeys:
    keys: dict[str, Any]
    """For the config."""
    note: str
    """On the first of them."""

    holds: Holds = "labelled text"

    @property
    def is_fine_tuning(self) -> bool:
        return self.holds != "labelled text"

    def as_messages(self) -> "GuessedKeys":
        """Return the layout for a trainer that takes conversations. Texts without a prompt cannot become those."""
        if "prompt" not in self.keys:
            return self
        return GuessedKeys({"chat": True}, "each question and answer become messages", self.holds)


def recognise(records: list[Record], text: str | None) -> GuessedKeys | None:
    """`text` is the field that would otherwise be taken for the text."""
    values = _values(records)
    if (examples := _examples(values)) and text:
        plain = sum(1 for record in records if record.get(text) and not _examples(_values([record])))
        examples = None if 2 * plain > len(records) else examples  # A corpus may have a stray question and answer.
    return examples or _other_conversations(values) or _labelled(values, text)


def bare_prompts(records: list[Record], takes_texts: bool) -> GuessedKeys | None:
    """Return the layout of questions without answers. A reward may need any other field, so all are kept."""
    values = _values(records)
    if (found := layouts.recognise(values)) and found.prompt:
        return None
    names = [found.completion] if found else list(layouts.bare_prompt(values))
    if not (names and all(_is_chat(values[name]) or (takes_texts and _are_texts(values, name)) for name in names)):
        return None
    keys: dict[str, Any] = {"chat": True}
    if found:
        turns = [own for record in records if isinstance(chat := record.get(names[0]), list) for own in chat[-1:]]
        if not turns or any(
            isinstance(own, dict) and own.get("role", own.get("from")) not in ("user", "human") for own in turns
        ):
            return None
        keys["prompt"] = names[0]
    honoured = *layouts.SYSTEM, *layouts.HISTORY, *layouts.TOOLS, *layouts.TEMPLATE_ARGUMENTS, *layouts.DOCUMENTS
    others = [name for name in values if name not in names and name.lower() not in honoured and "." not in name]
    return GuessedKeys(keys | ({"keep": others} if others else {}), "prompts without answers", "prompts")


def fields_of(records: list[Record]) -> layouts.Layout | None:
    """Return the fields that hold the examples. A source has them in the same fields in all its files."""
    return layouts.recognise(_values(records))


def _values(records: list[Record]) -> Record:
    return {name: value for record in reversed(records) for name, value in record.items() if value is not None}


def _is_chat(value: Any) -> bool:
    return is_conversation(value) or (isinstance(value, str) and messages.is_conversation_json(value))


def _are_texts(values: Record, *names: str) -> bool:
    return all(isinstance(values.get(name), str) for name in names)


def _examples(values: Record) -> GuessedKeys | None:
    """Plain texts get a pattern, which serves a model without a template. All else needs `chat`."""
    objects = {name: value for name, value in values.items() if isinstance(value, dict)}
    values = values | {f"{name}.{key}": own for name, value in objects.items() for key, own in value.items()}
    if not (found := layouts.recognise(values)):
        return None

    def is_plain(name: str) -> bool:
        return _are_texts(values, name) and not _is_chat(values[name])

    def holds_messages(name: str) -> bool:
        return _is_chat(values[name]) or _is_chat([values[name]]) or name.lower() in layouts.ANSWER_LISTS

    answers = [found.completion, *filter(None, [found.rejected])]
    prompt = [name for name in found.prompt if is_plain(name) or holds_messages(name)]
    if not all(is_plain(name) or holds_messages(name) for name in answers):
        return None
    if is_plain(found.completion) and not (prompt or found.rejected):
        return None
    has_label = any(name.lower() in layouts.LABELS and value in (0, 1) for name, value in values.items())
    holds: Holds = "pairs" if found.rejected else "labelled answers" if has_label else "examples"
    extras = *layouts.SYSTEM, *layouts.HISTORY, *layouts.TOOLS, *layouts.TEMPLATE_ARGUMENTS
    has_extras = any(value for name, value in values.items() if name.lower() in extras)
    if has_extras or not all(map(is_plain, (*prompt, *answers))):
        return GuessedKeys(
            {"chat": True}, "preference pairs of conversations" if found.rejected else _CONVERSATIONS, holds
        )
    # A field called `prompt` beside `completion` or `chosen` has its own end, as in TRL.
    is_whole = [name.lower() for name in (*prompt, found.completion)] in (
        ["prompt", "completion"],
        ["prompt", "chosen"],
    )
    pattern = prompt[0] if is_whole else "".join(f"{{{name}}}\n" for name in prompt)
    keys: dict[str, Any] = {"prompt": pattern} if prompt else {}
    if found.rejected:
        return GuessedKeys(
            keys | {"completion": {"chosen": found.completion, "rejected": found.rejected}}, "preference pairs", holds
        )
    note = "not trained. Add `chat: true` to render both with the model's template"
    return GuessedKeys(keys | {"completion": found.completion}, note, holds)


def _other_conversations(values: Record) -> GuessedKeys | None:
    chats = [name for name, value in values.items() if _is_chat(value)]
    return GuessedKeys({"chat": {"field": chats[0]}}, _CONVERSATIONS, "examples") if chats else None


def _labelled(values: Record, text: str | None) -> GuessedKeys | None:
    languages = values.get("translation")
    if isinstance(languages, dict) and len(languages) >= 2 and _are_texts(languages, *languages):
        source, target, *_ = (f"translation.{code}" for code in languages)
        return GuessedKeys(
            {"text": {"source": source, "target": target}}, "a guess at the direction of the translation"
        )
    for names in _TRIPLETS:
        if _are_texts(values, *names):
            return GuessedKeys({"text": {name: name for name in names}}, "triplets; each text gets a token column")
    labels = [name for name in _LABELS_OF_PAIRS if name in values][:1]
    for pair in _SENTENCE_PAIRS:
        if text and (labels or text in pair) and _are_texts(values, *pair):
            keys = {"text": list(pair)} | ({"keep": labels} if labels else {})
            return GuessedKeys(keys, "sentence pairs, in the tokenizer's own form for them")
    if not text or not (label := next((name for name in _LABELS if name in values and name != text), None)):
        return None
    return GuessedKeys({"text": text, "keep": [label]}, "the field that holds the text; its label is stored beside it")
