"""Finds the settings that a JSON or CSV file needs beyond the defaults. `init` writes them, and `run` asks for them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from shardsmith.sources import streams
from shardsmith.sources.base import Reading, Span
from shardsmith.sources.kinds.csv import csv_header
from shardsmith.sources.kinds.csv import reader as csv
from shardsmith.sources.kinds.detect import kind_of
from shardsmith.sources.kinds.json import json_shapes
from shardsmith.sources.names import kind_by_name
from shardsmith.sources.streams import File

_WHOLE = 64 << 20
"""A larger JSON file is judged by its start."""
_LONGEST_LINE = 1 << 20
_MEMBER = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')


def shared_settings(paths: Sequence[str], reading: Reading) -> dict[str, Any]:
    """For a sample of a source's files. Quotes may show in any one, and the other settings must suit them all."""
    found = []
    for path in paths:
        found.append(_settings_for(path, reading))
        if not found[-1] and kind_by_name(path) == "json":
            break
    return {
        key: value
        for own in found
        for key, value in own.items()
        if key == "csv_escape" or all(other.get(key) == value for other in found)
    }


def _settings_for(path: str, reading: Reading) -> dict[str, Any]:
    file = streams.peek(Span(path), reading)
    kind = kind_of(file, reading)
    if kind == "csv":
        return _of_csv(file, reading)
    is_json = kind in ("jsonl", "json_array") and not (reading.json_field or reading.json_orient)
    return _of_json(file) if is_json and file.content().lstrip().startswith(b"{") else {}


def _of_json(file: File) -> dict[str, Any]:
    content = b""
    for chunk in streams.chunks(file):
        content += chunk
        if re.search(rb"\}\s*\n\{", content[: _LONGEST_LINE * 4]):  # The file has several records.
            return {}
        if len(content) > _WHOLE:
            return _by_start(content[: 4 * _LONGEST_LINE].decode(errors="replace"))
    with suppress(ValueError, RecursionError):
        return json_shapes.settings_for(json.loads(content, strict=False))
    return {}


def _by_start(start: str) -> dict[str, Any]:
    """Passes over the members that end within the start. The one that goes on holds the records, or a column."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while member := _MEMBER.match(start, position):
        try:
            position = decoder.raw_decode(start, member.end())[1]
        except (ValueError, RecursionError):
            key, value = json.loads(member[1], strict=False), start[member.end() : member.end() + 100]
            if re.match(r"\[\s*\{", value):
                return {"json_field": key}
            if re.match(r"\[\s*\[", value) and key == "data":
                return {"json_orient": "split"}
            return {"json_orient": "columns"} if re.match(r'\[|\{\s*"\d+"', value) else {}
    return {}


def _of_csv(file: File, reading: Reading) -> dict[str, Any]:
    (sample, complete), settings = csv.sample_of(file), dict[str, Any]()
    if (
        not reading.csv_escape
        and b'\\"' in sample
        and _stray_quotes(sample, complete, True) < _stray_quotes(sample, complete, False)
    ):
        settings["csv_escape"] = "\\"
    header = csv_header.first_row(sample, complete, bool(settings or reading.csv_escape))
    if header and not (reading.csv_columns or header.row) and csv_header.looks_like_record(header, sample):
        settings["csv_columns"] = [f"column_{number}" for number in range(1, len(header.cells) + 1)]
    return settings


def _stray_quotes(sample: bytes, complete: bool, escaped: bool) -> int:
    """The number of cells that start with a quote, but are not quoted as a whole."""
    header = csv_header.first_row(sample, complete, escaped)
    return sum(map(header.dialect.stray_quotes, header.dialect.partial_row.findall(sample))) if header else len(sample)
