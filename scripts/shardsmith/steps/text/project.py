"""`keep`, and `columns` without a tokenizer: chooses the fields that are stored."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from shardsmith.core import blocks, schemas
from shardsmith.core.errors import FieldError, InputError
from shardsmith.engine import fields
from shardsmith.engine.context import Context
from shardsmith.engine.probing import output_schema
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.sources import columns


@dataclass(frozen=True)
class Project(Stage):
    """Keeps the chosen fields, under their new names, and our hidden columns."""

    paths: dict[str, str]
    """The path of each stored field, by its new name."""
    columns: str
    """The types that they have in all sources, from `schemas.encode`."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        wanted = schemas.decode(self.columns)
        for field in wanted:
            if not columns.may_cast(type := fields.type_of(given, self.paths[field.name]), field.type):
                raise FieldError(f"`{field.name}` is {type} here, but {field.type} in the first source")
        return pa.schema([*wanted, *map(given.field, blocks.hidden(given))], wanted.metadata)

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        wanted = schemas.decode(self.columns)
        for block in filter(len, given):
            try:
                chosen = [fields.take(block, self.paths[field.name]).cast(field.type) for field in wanted]
            except pa.ArrowInvalid as error:
                file, _ = context.locate(int(blocks.origins(block)[0]))
                problem = f"a value does not fit the type that its field has in the first source ({error})"
                raise InputError(file, problem, "Make the sources agree, or leave the field out") from None
            ours = (block[name] for name in blocks.hidden(block.schema))
            yield pa.record_batch([*chosen, *ours], schema=self.schema(block.schema, context))


def keeping(keep: dict[str, str], sources: Sequence[Records]) -> Project:
    """Return the stage for `keep`. The first source decides the types."""
    with sources[0].blaming("keep"):
        project = Project(keep, schemas.encode(fields.types_of(sources[0].schema, keep)))
    for records in sources:
        with records.blaming("keep"):
            output_schema([project], records.schema)
    return project
