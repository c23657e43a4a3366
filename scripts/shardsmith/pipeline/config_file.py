"""Reads a config file. A value that YAML would misread is an error: Snakemake parses the file too, uncorrected."""

import io
import json
import re
from pathlib import Path
from typing import Any

import yaml

from shardsmith.core.errors import InputError

LARGEST = 16 << 20
DEEPEST = 32
MOST_VALUES = 1_000_000
"""The limit on values, counted with every alias expanded."""

_NUMERIC_KEYS = ("vocab_size", "shard_size", "sequence_length", "shuffle", "validation")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200b\u202f\u2060\u3000\ufeff]")
_CURLY = re.compile("[“”„‘’‚].*[“”‘’]")
_OTHER_BASE = re.compile(r"[-+]?0[\d_]+|.*:.*")
_QUOTE = "Put quotes around it"


def read(path: Path) -> dict[str, Any]:
    name = str(path)
    try:
        given = _parse(name, _read_text(path))
    except RecursionError:
        raise InputError(name, f"is nested more than {DEEPEST} levels deep", "Check that it is the config") from None
    if not isinstance(given, dict):
        raise InputError(name, "holds no keys", "Write lines such as `input: data/`, with a space after the colon")
    return given


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST + 1)
    except (FileNotFoundError, IsADirectoryError):
        raise InputError(str(path), "no such file", "Give the path of a config") from None
    if len(content) > LARGEST:
        problem = f"is larger than {LARGEST >> 20} MiB, the limit for a config"
        raise InputError(str(path), problem, "If it is data, name it in a config's `input`")
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(str(path), "is not UTF-8", "Save it as UTF-8", f"line {line}") from None


def _parse(name: str, text: str) -> Any:
    """Parse the text as JSON, or else as YAML, as Snakemake does."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in pairs:
            if key in fields:
                raise InputError(name, f"the key {key!r} is given twice", "Keep one")
            fields[key] = value
        return fields

    try:
        return json.loads(text, object_pairs_hook=mapping)
    except ValueError:
        pass
    try:
        return _Loader(name, text).get_single_data()
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(name, text, error.problem, error.problem_mark.line if error.problem_mark else 0) from None
    except yaml.reader.ReaderError as error:
        problem = f"is not YAML (it has the character U+{error.character:04X})"
        line = text.count("\n", 0, error.position)
        raise InputError(name, problem, "Save it as UTF-8, without control characters", f"line {line + 1}") from None


def _not_yaml(name: str, text: str, problem: str | None, line: int) -> InputError:
    """Explain a syntax error. Its cause may lie up to two lines above the line that the parser names."""
    lines = text.split("\n")
    for number in range(min(line, len(lines) - 1), max(line - 3, -1), -1):
        content, place = lines[number].partition(" #")[0], f"line {number + 1}"
        if content.startswith("#"):
            continue
        if content.startswith("```"):
            return InputError(name, "has a Markdown code fence", "Remove the lines with ```", place)
        if "\t" in content:
            return InputError(name, "is not YAML (it has a tab)", "Use spaces", place)
        if odd := _ODD_SPACE.search(content.removeprefix("\ufeff")):
            return InputError(name, _odd_space(odd[0]), "Type an ordinary space", place)
    cure = "Indent with spaces, put one after a key's colon, and put quotes around a value with *, :, # or a bracket"
    return InputError(name, f"is not YAML ({problem})", cure, f"line {line + 1}")


def _odd_space(character: str) -> str:
    return f"has a no-break or invisible space (U+{ord(character):04X})"


class _Loader(yaml.SafeLoader):
    """Checks each node as it is composed, before any alias is followed."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__(text)
        self._name, self._text = name, text
        self._keys: list[object] = []
        self._values = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        if len(self._keys) > DEEPEST:
            raise RecursionError
        is_alias, before = self.check_event(yaml.AliasEvent), self._values
        self._keys.append(index.value if isinstance(index, yaml.ScalarNode) else None)
        node = super().compose_node(parent, index)
        self._values += self._sizes.get(node, MOST_VALUES) if is_alias else 1  # a cyclic alias has no size yet
        if self._values > MOST_VALUES:
            problem = f"has more than {MOST_VALUES:,} values once its aliases are written out"
            raise self._error(node, problem, "Name many files by a folder or a glob")
        if not is_alias:
            self._sizes[node] = self._values - before
            if isinstance(node, yaml.MappingNode):
                self._check_keys(node)
            elif isinstance(node, yaml.ScalarNode):
                self._check_scalar(node)
        self._keys.pop()
        return node

    def _check_keys(self, node: yaml.MappingNode) -> None:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in lines:
                    problem = f"the key {key.value!r} was already given on line {lines[key.value]}"
                    raise self._error(key, problem, "Keep one; several values go in a list")
                lines[key.value] = key.start_mark.line + 1

    def _check_scalar(self, node: yaml.ScalarNode) -> None:
        typed, key = node.value, self._keys[-1]
        if key == "separator" and node.style != '"' and re.search(r"\\[nrt](?![a-z])", typed):
            cure = r'Write "\n" for a line end, or "\\n" for a backslash and an n'
            raise self._error(node, "a backslash is an escape only between double quotes", cure)
        if node.style:
            return
        if odd := _ODD_SPACE.search(typed):
            raise self._error(node, _odd_space(odd[0]), "Type an ordinary space, or put quotes around the value")
        if _CURLY.fullmatch(typed):
            raise self._error(node, "curly quotes would become part of the value", 'Type straight ones: "')
        if not typed and re.compile(r" +#\S").match(self._text, node.end_mark.index):
            raise self._error(node, "the value starts with #, so YAML takes it for a comment", _QUOTE)
        if node.tag.endswith((":int", ":float")):
            self._check_number(node, key)

    def _check_number(self, node: yaml.ScalarNode, key: object) -> None:
        typed, number = node.value, self.construct_object(node)
        if key in _NUMERIC_KEYS or "options" in self._keys:
            if _OTHER_BASE.fullmatch(typed) or (key in _NUMERIC_KEYS and re.fullmatch(r"[1-9]\d*\.\d{3}", typed)):
                raise self._error(node, f"YAML reads {typed} as {number}", "Write the number in plain digits")
        elif str(number) != typed:
            raise self._error(node, f"YAML reads {typed} as the number {number}", _QUOTE)

    def fetch_double(self) -> None:
        try:
            super().fetch_double()
        except (ValueError, OverflowError):
            cure, place = "Use single quotes, or write the backslash twice", f"line {self.line + 1}"
            raise InputError(self._name, "a backslash starts an escape for no character", cure, place) from None

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):
            problem = f"YAML takes this value for a {node.tag.rpartition(':')[2]}, which it is not"
            raise self._error(node, problem, _QUOTE) from None

    def _error(self, node: yaml.Node, problem: str, cure: str) -> InputError:
        return InputError(self._name, problem, cure, f"line {node.start_mark.line + 1}")
