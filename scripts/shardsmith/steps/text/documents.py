"""`text`: makes the texts to tokenize from a record's fields."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from string import Formatter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shardsmith.core import types
from shardsmith.core.column_names import TEXT
from shardsmith.core.errors import FieldError
from shardsmith.engine import fields
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources import columns
from shardsmith.sources.blocks import stretches
from shardsmith.sources.spaces import are_white

_STRING = pa.large_string()


@dataclass(frozen=True)
class Pattern:
    """Text with fields in it. A field alone is a pattern too."""

    paths: list[str]
    literals: list[str]
    """What stands before each field, and after the last."""

    @classmethod
    def parse(cls, text: str, schema: pa.Schema) -> "Pattern":
        if "{" not in text or columns.resolve(schema, text):
            return cls([text], ["", ""])
        cure = "Write a field as {name}, and a brace itself as {{ or }}"
        paths, literals = [], [""]
        try:
            for literal, path, format, conversion in Formatter().parse(text):
                literals[-1] += literal
                if path == "" or format or conversion:
                    raise ValueError("braces hold something other than a field's name")
                if path:
                    paths.append(path)
                    literals.append("")
        except ValueError as error:
            raise FieldError(f"{text!r} is neither a field nor a pattern ({error}). {cure}") from None
        if not paths:
            raise FieldError(f"{text!r} names no field. {cure}")
        return cls(paths, literals)

    @property
    def is_field(self) -> bool:
        return self.literals == ["", ""]

    def check(self, schema: pa.Schema) -> None:
        for path in self.paths:
            type = fields.type_of(schema, path)
            is_printable = not self.is_field and (types.is_number(type) or pa.types.is_temporal(type))
            if not (types.is_text(type) or pa.types.is_null(type) or is_printable):
                raise FieldError(f"the field `{path}` is {type}, not a string; {fields.present(schema)}")

    def fill(self, block: pa.RecordBatch) -> tuple[pa.Array, NDArray[np.bool_]]:
        """The texts, in which a null is empty; and whether any field of each has more than white space."""
        values = [fields.take(block, path).cast(_STRING).fill_null("") for path in self.paths]
        is_filled = ~np.logical_and.reduce([are_white(*stretches(column)) for column in values])
        if self.is_field:
            return values[0], is_filled
        first, *literals = (pa.scalar(literal, _STRING) for literal in self.literals)
        rest = (piece for pair in zip(values, literals, strict=True) for piece in pair)
        return pc.binary_join_element_wise(first, *rest, pa.scalar("", _STRING)), is_filled


@dataclass(frozen=True)
class MakeTexts(Stage):
    """Adds a column for each text. A record is dropped as empty if any of its texts is."""

    texts: dict[str, Pattern]
    """The pattern of each text, by the name of its token column."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        for pattern in self.texts.values():
            pattern.check(given)
        return pa.schema([*given, *((TEXT + name, _STRING) for name in self.texts)])

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            texts, filled = zip(*(pattern.fill(block) for pattern in self.texts.values()), strict=True)
            names = [*block.schema.names, *(TEXT + name for name in self.texts)]
            yield context.keep_only(pa.record_batch([*block.columns, *texts], names), np.all(filled, axis=0), "empty")
