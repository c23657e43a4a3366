"""JSON Lines, which is cut by bytes, and the kinds that are read by converting them to it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from shardsmith.sources.base import Reading
from shardsmith.sources.kind import ConvertedKind, DialectQuestion, Kind, Reader
from shardsmith.sources.registry import register
from shardsmith.sources.streams import File

_LINE = rb'\s*\{[ \t]*"[^"\n]*"[ \t]*:'
_ARRAY = rb'\s*\[\s*\{\s*"'
_DOCUMENT = rb"\s*(?:\[|\{(?:[^\n]*[,\[{])?[ \t]*\n)"
_OBJECTS = rb"\s*(?:\[\s*\{|[\[{][ \t]*\n)"


class JsonKind(Kind):
    """A kind whose `plain_text` is JSON Lines."""

    may_gain_fields = True

    @property
    def reader(self) -> Reader:
        from shardsmith.sources.kinds.json import jsonl

        return jsonl


class ConvertedToJson(ConvertedKind, JsonKind):
    """A kind whose `plain_text` makes a line of JSON of each record."""

    unit = "record"
    string_fields: Sequence[str] = ()
    """The fields, if every record has the same ones and they are strings. Otherwise the first records show them."""

    @property
    def reader(self) -> Reader:
        from shardsmith.sources.kinds.json import jsonl

        return jsonl.ConvertingReader(self.plain_text, self.string_fields)


class _JsonFile(JsonKind):
    """Either suffix may hold either form of JSON, so the start of a file decides."""

    def may_overrule(self, named: Kind | None) -> bool:
        return named is None or isinstance(named, _JsonFile)

    def dialect(self, file: File, reading: Reading) -> dict[str, Any]:
        from shardsmith.sources.kinds.json.guessing import needed_settings

        return needed_settings(file, reading)


@register("jsonl")
class JsonLines(_JsonFile):
    title = "JSON Lines"
    suffixes = "jsonl", "ndjson", "jsonlines"
    first_bytes = _LINE
    is_quick_to_parse = True

    def claims(self, sample: bytes, named: Kind | None, reading: Reading) -> bool:
        return named is not None or self.starts(sample)


@register("json")
class JsonDocument(ConvertedToJson, _JsonFile):
    """An array, indented objects one after another, or a table in one object. It is tried before JSON Lines."""

    title = "JSON"
    suffixes = ("json",)
    first_bytes = _ARRAY
    may_be_in_sample = True

    def claims(self, sample: bytes, named: Kind | None, reading: Reading) -> bool:
        has_table = bool(reading.json_field or reading.json_orient)
        if named:
            return has_table or bool(re.match(_DOCUMENT if named is self else _OBJECTS, sample))
        return self.starts(sample) or (has_table and bool(re.match(_LINE, sample)))

    def plain_text(self, file: File, reading: Reading) -> Iterator[bytes]:
        from shardsmith.sources.kinds.json.json_array import converted

        return converted(file, reading)

    def dialect_question(self, takes_all_fields: bool) -> DialectQuestion | None:
        return DialectQuestion("looks like a table in one object", "it is one record") if takes_all_fields else None
