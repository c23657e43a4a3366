"""A whole table as one JSON object: how to tell one, and how to turn pandas' forms of it into records."""

from collections.abc import Iterator
from typing import Any

_DOCUMENT_FIELDS = {"messages", "conversations", "conversation", "input_ids", "tokens"}
"""Lists that are a part of one record."""
_LEAST_SHARE = 0.7


def is_conversation(value: object) -> bool:
    """Whether a parsed value looks like a list of messages."""
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and (first.keys() >= {"from", "value"} or first.keys() > {"role"})


def settings_for(whole: dict[str, Any]) -> dict[str, str]:
    """The config keys that give the records in an object. Empty if it looks like a record itself."""
    if not whole or not _DOCUMENT_FIELDS.isdisjoint(whole) or any(map(is_conversation, whole.values())):
        return {}
    if orient := _orient(whole):
        return {"json_orient": orient}
    sizes = {key: len(str(value)) for key, value in whole.items()}
    key = max(sizes, key=sizes.__getitem__)
    value = whole[key]
    has_text = any(isinstance(whole.get(name), str) for name in ("text", "content", "body"))
    if has_text or "." in key or (sizes[key] < _LEAST_SHARE * sum(sizes.values()) and "schema" not in whole):
        return {}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return {"json_field": key}
    inner = settings_for(value) if isinstance(value, dict) else {}
    return inner and inner | {"json_field": ".".join(filter(None, [key, inner.get("json_field")]))}


def _orient(whole: dict[str, Any]) -> str | None:
    values = list(whole.values())
    if {"columns", "data"} <= set(whole) <= {"columns", "data", "index"}:
        return "split" if all(isinstance(value, list) for value in values) else None
    if all(isinstance(value, list) and len(value) == len(values[0]) > 1 for value in values):
        return None if len(values) == 1 and isinstance(values[0][0], dict) else "columns"
    if not all(isinstance(value, dict) and value for value in values):
        return None
    if all(key.isdecimal() for key in values[0]) and all(value.keys() == values[0].keys() for value in values):
        return "columns"
    return "index" if len(values) > 1 and all(value.keys() == values[0].keys() for value in values) else None


def records(whole: Any, orient: str) -> Iterator[Any]:
    """Raises ValueError, with the reason, if the value is not of that form."""
    if not isinstance(whole, dict):
        raise ValueError("it is not an object")
    if orient == "index":
        return iter(whole.values())
    if orient == "split":
        names, rows = whole.get("columns"), whole.get("data")
        if not (isinstance(names, list) and isinstance(rows, list)):
            raise ValueError("it lacks the arrays `columns` and `data`")
        if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
            raise ValueError("a row has another length than `columns`")
        return (dict(zip(map(str, names), row, strict=True)) for row in rows)
    columns = list(whole.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return (dict(zip(whole, row, strict=True)) for row in zip(*columns, strict=True))
    if not all(isinstance(column, dict) for column in columns):
        raise ValueError("its values are neither all objects nor all arrays of one length")
    index = dict.fromkeys(key for column in columns for key in column)
    return ({name: column.get(key) for name, column in whole.items()} for key in index)
