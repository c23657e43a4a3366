"""Writes a config with comments, which PyYAML cannot. Paths and field names are quoted so that they stay strings."""

import re
import sys
from typing import Any, NamedTuple

import yaml

_PLAIN = re.compile(r"[A-Za-z_][\w./-]*(?:/\*\*/\*[\w.]*)?", re.ASCII)
_COLUMN = 24


class Item(NamedTuple):
    """An item of a list, on a line of its own."""

    value: Any
    note: str = ""
    is_enabled: bool = True


class Draft:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self.reserved: set[str] = set()
        """Keys that are neither set nor offered, since the caller will write its own values for them."""

    def note(self, text: str) -> None:
        self._lines.append(_comment(text))

    def blank_line(self) -> None:
        self._lines.append("")

    def set(self, key: str, value: Any, note: str = "") -> None:
        if key.removeprefix("# ") in self.reserved:
            return
        if key == "input" and isinstance(value, list):
            self._lines += ["input:", *(f"  - {_flow(source)}" for source in value)]
        else:
            line = f"{key}: {_flow(value)}"
            self._lines.append(f"{line:{_COLUMN}}  {_comment(note)}" if note else line)

    def set_list(self, key: str, items: list[Item]) -> None:
        self._lines.append(f"{key}:")
        for value, note, is_enabled in items:
            line = f"  {'# ' * (not is_enabled)}- {_flow(value)[1:-1] if isinstance(value, dict) else _flow(value)}"
            self._lines.append(f"{line:{_COLUMN}}  {_comment(note)}" if note else line)

    def offer(self, key: str, value: Any, note: str) -> None:
        """Add a key that is commented out, for the user to enable."""
        self.set(f"# {key}", value, note)

    def text(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)


def _comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and yaml.safe_load(value) == value:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=value.isprintable(), width=sys.maxsize).strip()
