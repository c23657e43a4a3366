"""Guesses what the fields of records hold: the text, or images and ids that are to be kept as they are."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from shardsmith import sources
from shardsmith.cli.survey import sample
from shardsmith.core.arrays import to_python
from shardsmith.sources import columns, streams
from shardsmith.sources.base import Reading, Rejected, Tally
from shardsmith.sources.faults import RecordError
from shardsmith.sources.kind import Kind
from shardsmith.sources.kinds.json import JsonKind, json_values
from shardsmith.sources.listing.discover import Found
from shardsmith.sources.names import is_media

Record = dict[str, Any]
_USUAL_TEXT = ("text", "txt", "content", "body", "document", "raw_content", "article", "code")
_USUAL_IDS = ("input_ids", "tokens", "token_ids", "ids")
_RECORDS = 200
_DEEPEST = 8


def records_of(file: Found, kind: Kind, reading: Reading, rejected: list[Rejected]) -> list[Record]:
    """Return the first records, and add the lines that are no JSON to `rejected`.

    JSON is read without a schema, since fields that no job reads may vary in type.
    """
    if not isinstance(kind, JsonKind):
        blocks = sample.blocks_of(file, reading, Tally(), sources.schema(file.path, reading))
        return next((_as_records(block[:_RECORDS]) for block in blocks if len(block)), [])
    chunks = sources.plain_text(file.path, reading)
    records: list[Record] = []
    for number, line in enumerate(next(streams.whole_lines(chunks), b"").split(b"\n", _RECORDS)[:_RECORDS], 1):
        try:
            records += json_values.parse(line, reading)
        except RecordError as error:
            rejected.append(Rejected(file.path, number, error.problem))
    return records


def _as_records(block: pa.RecordBatch) -> list[Record]:
    names, rows = block.schema.names, zip(*(map(to_python, column) for column in block.columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _leaves(record: Record, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield the path and value of each field that a dotted path can name."""
    for name, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST and "." not in name:
            yield from _leaves(value, f"{prefix}{name}.", depth + 1)
        elif name and not (prefix and "." in name):
            yield prefix + name, value


def text_fields(records: list[Record]) -> list[str]:
    """Return the fields that may hold the text, the likeliest first; none if the strings are only ids or labels."""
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
    """Return the numeric columns, including masks and labels, if the records are already tokenized."""

    def is_numbers(value: Any) -> bool:
        return isinstance(value[0] if isinstance(value, list) and value else value, int | float)

    names = list(dict.fromkeys(name for record in records for name, value in record.items() if is_numbers(value)))
    has_ids = any(name in _USUAL_IDS and isinstance(records[0].get(name), list) for name in names)
    return names if has_ids else []


def image_columns(schema: pa.Schema) -> dict[str, str]:
    """Return `columns` that unwrap the bytes, if the records hold images or other files as on the Hugging Face hub."""
    paths = {}
    for name in schema.names:
        inner = columns.resolve(schema, f"{name}.bytes")
        paths[name] = f"{name}.bytes" if inner and columns.is_binary(inner[1]) else name
    has_files = any(name != path for name, path in paths.items())
    has_files |= any(columns.is_binary(field.type) and _is_image_name(field.name) for field in schema)
    return paths if has_files else {}


def _is_image_name(name: str) -> bool:
    return name in ("image", "img") or is_media(f".{name}")
