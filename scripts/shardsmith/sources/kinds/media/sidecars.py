"""The values of sidecars: the files that share their stem with a media file, as 1.txt does with 1.jpg."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from shardsmith.sources import streams
from shardsmith.sources.base import LONGEST_RECORD, Reading, Remote, Span, Stamp, is_member, pinned
from shardsmith.sources.faults import RecordError, undecodable
from shardsmith.sources.kinds.json import json_values
from shardsmith.sources.names import sidecar_column

_TEXTS = "text", "caption", "transcript", "lab"


def type_of(column: str, sample: Iterable[Stamp], reading: Reading) -> pa.DataType:
    """Return the type of a column. Only for JSON are the files of the sample read."""
    if column != "json":
        return pa.string() if column in _TEXTS else pa.int64() if column == "label" else pa.binary()
    found = []
    for path in _fetched(sample):
        with suppress(RecordError):  # A job reports it.
            found.append(_value(path, reading))
    return json_values.infer(found)


class Sidecars:
    """Reads the sidecars of a bundle, but only those that `columns` leads into."""

    def __init__(self, stamps: Iterable[Stamp], schema: pa.Schema, reading: Reading) -> None:
        self._reading, self._types = reading, dict(zip(schema.names, schema.types, strict=True))
        paths = [path.split(".") for path in (reading.columns or {}).values()]
        wanted = {path[0] for path in paths} or self._types
        chosen = [stamp for stamp in stamps if sidecar_column(stamp[0]) in wanted]
        self._paths = dict(zip((stamp[0] for stamp in chosen), _fetched(chosen), strict=True))
        self._json_keys = None if ["json"] in paths else {path[1] for path in paths if path[0] == "json"}

    def values(self, stamps: Iterable[Stamp]) -> dict[str, Any]:
        """Return one record's values by column."""
        found = {}
        for path in (self._paths[stamp[0]] for stamp in stamps if stamp[0] in self._paths):
            column = sidecar_column(path)
            try:
                value = _value(path, self._reading)
                if self._json_keys and isinstance(value, dict):
                    value = {key: item for key, item in value.items() if key in self._json_keys}
                found[column] = json_values.fitted(value, self._types[column], column)
            except RecordError as error:
                name = os.path.basename(path).encode(errors="backslashreplace").decode()
                raise RecordError(f"in {name} beside it: {error.problem}", error.cure) from None
        return found


def _fetched(stamps: Iterable[Stamp]) -> list[str]:
    """Objects in a store are fetched several at a time."""
    spans = [Span(pinned(stamp)) for stamp in stamps]
    if spans and all(isinstance(span.path, Remote) and not is_member(span.path.version) for span in spans):
        from shardsmith.sources.streams.fetching import ahead

        spans = list(ahead(spans))
    return [span.path for span in spans]


def _value(path: str, reading: Reading) -> Any:
    column, file = sidecar_column(path), streams.peek(Span(path), reading)
    if file.size > LONGEST_RECORD:
        raise RecordError(f"it is larger than {LONGEST_RECORD >> 20} MiB", "Remove it")
    if column not in (*_TEXTS, "json", "label"):
        with streams.opened(path) as raw:
            return raw.read()
    content = b"".join(streams.chunks(file))
    if column == "json":
        return _json(content, reading)
    try:
        text = content.decode().replace("\r\n", "\n").removesuffix("\n")
    except UnicodeError:
        raise undecodable(reading) from None
    try:
        return int(text) if column == "label" else text
    except ValueError:
        raise RecordError("it is not a whole number") from None


def _json(content: bytes, reading: Reading) -> Any:
    whole = b'{"value":%b}' % content
    try:
        record = json_values.parse(whole, reading)[0]
    except RecordError:
        raise RecordError("it is not valid JSON") from None
    return json_values.selected(record, whole, replace(reading, columns=None))[0]["value"]
