"""Tokenizes the columns of text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from shardsmith import __version__
from shardsmith.core import serial
from shardsmith.engine.stage import Redo, Stage
from shardsmith.steps.tokenize.model import PlannedModel

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.steps.tokenize.encoder import Encoder

TABLES = "tables"
"""The cache's folder for the compiled encoder's tables. They belong to no task, so a finished run removes them."""


@dataclass(frozen=True)
class Encode(Stage):
    """Each column of text becomes one of ids. The settings are the config's keys of the same names."""

    VERSION: ClassVar[int] = 2

    model: PlannedModel
    engine: str
    bos: bool | str | None
    """None for what the model's own tokenizer does."""
    eos: bool | str
    newline: str | None
    parse_special_tokens: bool | None
    """None is like False, but refuses documents most of which spell a special token."""
    uses_kernel: bool = True
    """False once the compiled encoder has differed from the library."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        from shardsmith.steps.tokenize.encoder import encoded_schema

        return encoded_schema(given, self.encoder(context).id_type)

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.tokenizers.checked import Mismatch

        encoder = self.encoder(context)
        try:
            yield from encoder.encode(blocks, context, self.uses_kernel)
        except Mismatch:
            context.say(
                f"The compiled encoder differed from {encoder.tokenizer.library} on a sample, so that part was done "
                "again by the library. Please report this; `engine: reference` uses the library for all parts."
            )
            raise Redo(self, replace(self, uses_kernel=False)) from None

    def encoder(self, context: Context) -> Encoder:
        from shardsmith.steps.tokenize.encoder import Encoder

        key = f"encoder {replace(self, uses_kernel=True)}"
        if key not in context.shared:
            model = self.model.for_encoding(context.cache)
            name = serial.fingerprint(__version__, self.VERSION, self.model, bool(self.parse_special_tokens))
            tables = context.cache / TABLES / name
            context.shared[key] = Encoder(
                model, self.engine, self.bos, self.eos, self.newline, self.parse_special_tokens, tables
            )
        encoder: Encoder = context.shared[key]
        return encoder
