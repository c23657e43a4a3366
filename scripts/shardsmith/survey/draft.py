"""A config as text, with comments. Whatever a path or a field is called, it stays a string."""

import re
import sys
from typing import Any

import yaml

_PLAIN = re.compile(r"[A-Za-z_][\w./-]*(?:/\*\*/\*[\w.]*)?", re.ASCII)
_COLUMN = 24


class Draft:
    def __init__(self) -> None:
        self._lines: list[str] = []

    def note(self, text: str) -> None:
        self._lines.append(_comment(text))

    def gap(self) -> None:
        self._lines.append("")

    def set(self, key: str, value: Any, note: str = "") -> None:
        if key == "input" and isinstance(value, list):
            self._lines += ["input:", *(f"  - {_flow(source)}" for source in value)]
        else:
            line = f"{key}: {_flow(value)}"
            self._lines.append(f"{line:{_COLUMN}}  {_comment(note)}" if note else line)

    def offer(self, key: str, value: Any, note: str) -> None:
        """A key that is left for the user to switch on."""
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
