"""Chooses the keys for those fields of fine-tuning examples whose meaning only their values show."""

from dataclasses import replace
from typing import Any

from shardsmith.chat import layouts, messages
from shardsmith.cli.survey.content import Content
from shardsmith.cli.survey.fields import Record
from shardsmith.cli.survey.layouts import fields_of
from shardsmith.core.errors import InputError
from shardsmith.sources.faults import RecordError


def settled(contents: list[Content], stores_labels: bool) -> tuple[list[Content], list[str]]:
    """Return the contents with these keys in their layouts, and a comment for each guess."""
    found = [_settled(content, stores_labels, has_others=len(contents) > 1) for content in contents]
    return [content for content, _ in found], list(dict.fromkeys(note for _, notes in found for note in notes))


def _settled(content: Content, stores_labels: bool, has_others: bool) -> tuple[Content, list[str]]:
    if not content.layout or content.layout.holds not in ("examples", "pairs", "labelled answers"):
        return content, []
    keys, records, notes = dict(content.layout.keys), content.records, list[str]()
    found = fields_of(records)
    if found and "prompt" in keys:
        keys = _without_quoted(keys, found, records)
    for name in _named(records, layouts.HISTORY):
        if any(map(_is_plain_history, _values(records, name))):
            notes.append(_place_history(keys, name, found, records))
    if not stores_labels and content.layout.holds != "pairs":
        notes += filter(None, (_place_label(keys, name, records) for name in _named(records, layouts.LABELS)))
    if has_others and "keep" in keys:
        problem = f"its field `{keys['keep'][0]}` needs `keep`, which files of other layouts cannot share"
        raise InputError(content.files[0].path, problem, "Run `init` on the files of each layout by themselves")
    return replace(content, layout=replace(content.layout, keys=keys)), notes


def _named(records: list[Record], names: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record if name.lower() in names))


def _values(records: list[Record], name: str) -> list[Any]:
    return [record[name] for record in records if record.get(name) not in (None, "")]


def _quotings(name: str, found: layouts.Layout, records: list[Record]) -> set[bool]:
    """Return whether the question holds the text of this part of the prompt, for the records that have it."""
    questions = [own for own in found.prompt if own.lower() not in layouts.BESIDE_QUESTION]
    return {
        layouts.is_quoted(str(record[name]), str(record.get(question)))
        for question in questions
        for record in records
        if name not in questions and record.get(name)
    }


def _without_quoted(keys: dict[str, Any], found: layouts.Layout, records: list[Record]) -> dict[str, Any]:
    """A pattern has a field for all records or for none. `chat` decides for each record."""
    for name in found.prompt:
        if (quotings := _quotings(name, found, records)) == {True}:
            keys = keys | {"prompt": keys["prompt"].replace(f"{{{name}}}\n", "")}
        elif True in quotings:
            return {"chat": True}
    return keys


def _is_plain_history(value: Any) -> bool:
    try:
        messages.parse_history(value if isinstance(value, str) else None)
    except RecordError:
        return True
    return False


def _place_history(keys: dict[str, Any], name: str, found: layouts.Layout | None, records: list[Record]) -> str:
    """It goes before a question that is plain text. A list of messages has no place for it."""
    values = [value for own in (found.prompt if found else ()) for value in _values(records, own)]
    if not (
        found and values and all(isinstance(own, str) and not messages.is_conversation_json(own) for own in values)
    ):
        keys["keep"] = [*keys.get("keep", ()), name]
        return f"`{name}` is plain text and no list of earlier turns, so it is stored and not trained."
    parts = [name, *(own for own in found.prompt if _quotings(own, found, records) != {True})]
    keys["prompt"] = "\n".join(f"{{{own}}}" for own in parts)
    keys["completion"] = (
        {"chosen": found.completion, "rejected": found.rejected} if found.rejected else found.completion
    )
    return f"`{name}` is plain text and no list of earlier turns, so it goes before the question."


def _place_label(keys: dict[str, Any], name: str, records: list[Record]) -> str | None:
    """A run takes true and false for verdicts, and refuses to guess what a 0 means."""
    values = _values(records, name)
    if not values or not all(type(own) in (int, float) or (isinstance(own, str) and own.isdecimal()) for own in values):
        return None
    if not set(map(float, values)) <= {0, 1}:
        keys["keep"] = [*keys.get("keep", ()), name]
        return f"`{name}` seems to be a class or a score, so it is stored and every answer is trained."
    zero = "'0'" if isinstance(values[0], str) else "0"
    keys["where"] = " and ".join(filter(None, [keys.get("where"), f"not {name} == {zero}"]))
    return f"A guess: a `{name}` of 0 marks a bad answer. If it is a class, replace `where` with `keep: [{name}]`."
