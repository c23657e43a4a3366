"""Dataclasses as JSON, so that typed objects can pass from the planner to jobs, and from job to job. Cheap to import.

An object is tagged with its class, and with the class's `VERSION` if it has one. Tuples come back as lists.
"""

import dataclasses
import hashlib
import json
import sys
from functools import cache, partial
from importlib import import_module
from typing import Any

_TAG = "$type"
_PACKAGE = "shardsmith."


def dumps(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=partial(_as_dict, compared_only=False))


def loads(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_as_object)


def fingerprint(*values: Any) -> str:
    """A short hash of the values' JSON, without the fields that are declared with `compare=False`."""
    text = json.dumps(values, separators=(",", ":"), default=partial(_as_dict, compared_only=True))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _as_dict(value: Any, compared_only: bool) -> dict[str, Any]:
    tag, names = _layout(value.__class__, compared_only)
    return {_TAG: tag, **{name: getattr(value, name) for name in names}}


@cache
def _layout(kind: Any, compared_only: bool) -> tuple[str, list[str]]:
    names = [field.name for field in dataclasses.fields(kind) if field.compare or not compared_only]
    # Another package's class is found only if a plugin has imported it.
    module = kind.__module__.removeprefix(_PACKAGE) if kind.__module__.startswith(_PACKAGE) else f"={kind.__module__}"
    return f"{module}:{kind.__name__}:{getattr(kind, 'VERSION', 1)}", names


def _as_object(fields: dict[str, Any]) -> Any:
    return _class_of(fields.pop(_TAG))(**fields) if _TAG in fields else fields


@cache
def _class_of(tag: str) -> Any:
    """Raises ValueError for anything but one of our dataclasses, in its present version."""
    module, name, _ = tag.split(":")
    try:
        kind = getattr(sys.modules[module[1:]] if module[0] == "=" else import_module(_PACKAGE + module), name)
    except (ModuleNotFoundError, AttributeError, KeyError) as error:
        raise ValueError(f"there is no type {tag}") from error
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind) and _layout(kind, False)[0] == tag):
        raise ValueError(f"there is no type {tag}")
    return kind
