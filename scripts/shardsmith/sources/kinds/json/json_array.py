"""Reads JSON that is not a record per line, by converting chunks to JSON Lines.

That is an array of objects or of strings, indented objects one after another, or a table within one object.

Arrow reads no JSON array. The `json` module would hold the whole file, and takes 1.7 to 4.6 times the instructions.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from shardsmith.core.errors import InputError
from shardsmith.sources import streams
from shardsmith.sources.base import LONGEST_RECORD, Reading
from shardsmith.sources.kinds.json import json_shapes, jsonl
from shardsmith.sources.kinds.json.json_scanner import SPACE, Scanner
from shardsmith.sources.streams import File

_STRINGS, _STRING_LINE = re.compile(rb'\s*\[\s*"'), re.compile(rb'^[ \t\r]*(?:"|null)[^\n]*', re.MULTILINE)
_KEY, _KEY_REACH = re.compile(rb'[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*\Z'), 1024


def converted(file: File, reading: Reading) -> Iterator[bytes]:
    """Yield a record per line. Only strings and brackets are tracked here; the JSON Lines reader checks the rest."""
    chunks: Iterator[bytes] = filter(None, streams.chunks(file))
    for key in reading.json_field.split(".") if reading.json_field else ():
        chunks = filter(None, _value_of(key, chunks, file.name))
    if reading.json_orient:
        yield from _of_table(chunks, reading.json_orient, file.name)
        return
    start = b""
    while len(start.translate(None, SPACE)) < 2 and (chunk := next(chunks, b"")):
        start += chunk
    scanner = Scanner(file.name, start.lstrip(SPACE).startswith(b"["), has_strings=bool(_STRINGS.match(start)))
    lines: Iterator[bytes] = map(scanner.lines, chain([start] * bool(start), chunks))
    if scanner.has_strings:
        lines = (_STRING_LINE.sub(rb'{"text":\g<0>}', chunk) for chunk in streams.whole_lines(lines))
    yield from lines
    scanner.require_end()


def _value_of(key: str, chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Yield the text of the array or object that the outermost object has under a key."""
    scanner, tail, count, is_inside = Scanner(name, is_array=False), b"", 0, False
    for chunk in chunks:
        positions, _, steps, depths = scanner.marks(chunk)
        scanner.advance(chunk, depths)
        start = 0
        for position in positions[(steps != 0) & (np.minimum(depths[:-1], depths[1:]) == 1)].tolist():
            if is_inside:
                yield chunk[start : position + 1]
                is_inside = False
            elif chunk[position] in b"[{" and _last_key(tail, chunk, position) == key:
                start, count, is_inside = position, count + 1, True
                if count > 1:
                    problem = f"has `{key}` more than once, and so is not one object that holds the records"
                    raise InputError(name, problem, f"Take them out with `jq -c '.[{json.dumps(key)}][]'`")
        if is_inside:
            yield chunk[start:]
        tail = (tail + chunk[-_KEY_REACH:])[-_KEY_REACH:]
    scanner.require_end()
    if not count:
        raise InputError(name, f"has no array or object under the key `{key}`", "Correct `json_field`, or leave it out")


def _last_key(tail: bytes, chunk: bytes, position: int) -> str | None:
    """The key before a position, which may have begun in the `tail` of the chunks before."""
    text = (tail + chunk[max(0, position - _KEY_REACH) : position])[-_KEY_REACH:]
    with suppress(ValueError):
        return str(json.loads(match[1])) if (match := _KEY.search(text)) else None
    return None


def _of_table(chunks: Iterator[bytes], orient: str, name: str) -> Iterator[bytes]:
    """A table that is stored by columns cannot be streamed."""
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > LONGEST_RECORD:
            problem = f"is larger than {LONGEST_RECORD >> 20} MiB, and `json_orient` has to hold it whole"
            raise InputError(name, problem, "Save it with `to_json(orient='records', lines=True)`, or as Parquet")
    try:
        records = json_shapes.records(json.loads(content.decode(), strict=False), orient)
    except (ValueError, RecursionError) as error:
        problem = f"is not a table of the form `json_orient: {orient}` ({error})"
        raise InputError(name, problem, "Correct it, or that key") from None
    return jsonl.in_chunks(jsonl.as_line(record, "backslashreplace") for record in records)
