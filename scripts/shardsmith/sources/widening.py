"""Widens the schema of a source's first file by the fields that some of its later files have."""

from contextlib import suppress

import pyarrow as pa

from shardsmith import sources
from shardsmith.core.errors import InputError
from shardsmith.sources import columns, names
from shardsmith.sources.base import Reading
from shardsmith.sources.listing.discover import Found

FEW, MANY, SMALL = 8, 200, 8 << 20
"""How many files are looked at: a few, or many if all of them together are small."""


def widened(schema: pa.Schema, first: Found, others: list[Found], reading: Reading) -> pa.Schema:
    """JSON may gain any field. A table may gain nested ones, and keeps its columns."""
    kind = names.expected_kind(first.name, reading)
    may_gain_fields = bool(kind and kind.may_gain_fields)
    is_open = any(columns.holds_struct(type) or columns.holds_null(type) for type in schema.types)
    if not (may_gain_fields or (is_open and not (kind and kind.is_media))):
        return schema
    is_small = sum(file.size for file in others) <= SMALL and "://" not in first.path
    count, widest = min(len(others), MANY if is_small else FEW), pa.struct(schema)
    for number in range(1, count + 1):
        with suppress(InputError):  # A job reports it, with its place.
            found = sources.schema(others[number * len(others) // count - 1].path, reading)
            shared = (field for field in found if may_gain_fields or schema.get_field_index(field.name) >= 0)
            widest = columns.widened(widest, pa.struct(shared), with_numbers=may_gain_fields)
    return pa.schema(widest, schema.metadata)
