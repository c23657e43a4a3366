"""Finds the settings that a JSON file needs if one object holds all its records."""

import json
import re
from contextlib import suppress
from typing import Any

from shardsmith.sources import streams
from shardsmith.sources.base import Reading
from shardsmith.sources.kinds.json import json_shapes
from shardsmith.sources.streams import File

_WHOLE = 64 << 20
"""A larger JSON file is judged by its start."""
_LONGEST_LINE = 1 << 20
_MEMBER = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')


def needed_settings(file: File, reading: Reading) -> dict[str, Any]:
    if reading.json_field or reading.json_orient or not file.content().lstrip().startswith(b"{"):
        return {}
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
