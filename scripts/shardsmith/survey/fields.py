"""Guesses what the fields of records hold: the text, or images and ids that are to be kept as they are."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from shardsmith import sources
from shardsmith.sources import columns, json_array, streams
from shardsmith.sources.base import Reading, Span, Tally
from shardsmith.sources.discover import Found
from shardsmith.survey import sample

Record = dict[str, Any]
_USUAL_TEXT = ("text", "content", "body", "document", "raw_content", "article", "code")
_USUAL_IDS = ("input_ids", "tokens", "token_ids", "ids")
_RECORDS = 200
_DEEPEST = 8


def records_of(file: Found, kind: str, reading: Reading) -> list[Record]:
    """The first few. JSON is not given a schema, which fields that we would never read may lack."""
    if kind not in ("jsonl", "json_array"):
        blocks = sample.blocks_of(file, reading, Tally(), sources.schema(file.path, reading))
        return next((block.slice(0, _RECORDS).to_pylist() for block in blocks if block.num_rows), [])
    peeked = streams.peek(Span(file.path), reading)
    chunks = streams.chunks(peeked) if kind == "jsonl" else json_array.converted(peeked, reading)
    records = []
    for line in next(streams.whole_lines(chunks), b"").split(b"\n", _RECORDS)[:_RECORDS]:
        with suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(line), dict):
                records.append(record)
    return records


def _leaves(record: Record, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Those that a dotted path can name."""
    for name, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST and "." not in name:
            yield from _leaves(value, f"{prefix}{name}.", depth + 1)
        elif name and not (prefix and "." in name):
            yield prefix + name, value


def text_fields(records: list[Record]) -> list[str]:
    """The likeliest first. Empty if strings are only an id or a label beside the data."""
    lengths: Counter[str] = Counter()
    everything = 0
    for path, value in (leaf for record in records for leaf in _leaves(record)):
        everything += len(str(value))
        if isinstance(value, str) and value.strip():
            lengths[path] += len(value)
    ranked = [path for path, _ in lengths.most_common()]
    for path in sorted(ranked, key=lambda path: path.lower() != "text"):
        if path.rpartition(".")[2].lower() in _USUAL_TEXT and 20 * lengths[path] >= lengths[ranked[0]]:
            return [path, *(other for other in ranked if other != path)]
    is_text = ranked and (3 * lengths[ranked[0]] >= everything or lengths[ranked[0]] >= 60 * len(records))
    return ranked if is_text else []


def id_columns(records: list[Record]) -> list[str]:
    """If the records are tokenized already: their columns of numbers, masks and labels among them."""

    def is_numbers(value: Any) -> bool:
        return isinstance(value[0] if isinstance(value, list) and value else value, int | float)

    names = list(dict.fromkeys(name for record in records for name, value in record.items() if is_numbers(value)))
    has_ids = any(name in _USUAL_IDS and isinstance(records[0].get(name), list) for name in names)
    return names if has_ids else []


def image_columns(schema: pa.Schema) -> dict[str, str]:
    """If the records hold images or other files, as on the Hugging Face hub: all columns, with the bytes unwrapped."""
    paths = {}
    for name in schema.names:
        inner = columns.resolve(schema, f"{name}.bytes")
        paths[name] = f"{name}.bytes" if inner and columns.is_binary(inner[1]) else name
    has_files = any(name != path for name, path in paths.items())
    has_files |= any(columns.is_binary(field.type) and field.name in ("image", "img", "jpg", "png") for field in schema)
    return paths if has_files else {}
