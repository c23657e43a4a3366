"""Moves text between a record's stored fields and the columns that filters and corpus passes look at."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from shardsmith.core import arrays, types
from shardsmith.core.column_names import TEXT
from shardsmith.engine import fields
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.steps.text.documents import Pattern


@dataclass(frozen=True)
class AddTexts(Stage):
    """Adds the texts of records that are not tokenized. A blank text is null, and its record stays.

    A field that is no string, such as a list of messages, is taken as it is.
    """

    texts: dict[str, Pattern]

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        for name, pattern in self.texts.items():
            if not (other_type := _other_type(pattern, given)):
                pattern.check(given)
            given = given.append(pa.field(TEXT + name, other_type or pa.large_string()))
        return given

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            texts = [_text(pattern, block) for pattern in self.texts.values()]
            yield pa.record_batch([*block.columns, *texts], schema=self.schema(block.schema, context))


def _other_type(pattern: Pattern, schema: pa.Schema) -> pa.DataType | None:
    type = fields.type_of(schema, pattern.paths[0])
    return type if pattern.is_field and not types.is_text(type) else None


def _text(pattern: Pattern, block: pa.RecordBatch) -> pa.Array:
    if _other_type(pattern, block.schema):
        return fields.take(block, pattern.paths[0])
    texts, is_filled = pattern.fill(block)
    return texts if is_filled.all() else pc.if_else(arrays.of_flags(is_filled), texts, None)


@dataclass(frozen=True)
class StoreTexts(Stage):
    """Writes the texts that a step has edited back into the fields that they came from, where those are still there."""

    targets: dict[str, str]
    """By the dotted path of each field, the column that has its text."""

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            for path, column in self.targets.items():
                # A field within a struct may have been read both by itself and with the struct.
                for name in (name for name in block.schema.names if f"{path}.".startswith(f"{name}.")):
                    texts, field = block[column], block.select([name])
                    if texts.null_count:  # A blank text is null in its column, and stays as it was in its field.
                        texts = pc.coalesce(texts, fields.take(field, path).cast(texts.type))
                    edited = fields.replaced(field, path, texts)
                    block = block.set_column(block.schema.get_field_index(name), edited.field(0), edited[0])
            yield block
