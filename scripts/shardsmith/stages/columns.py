"""`columns` without `sequence_length`: gives the ids of whole documents their names and types."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.core.column_names import IDS, ORIGIN
from shardsmith.stages.base import Stage

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.stages.context import Context

TYPES = {
    "input_ids": "int32",
    "labels": "int64",
    "loss_mask": "int8",
    "attention_mask": "int8",
    "token_type_ids": "int8",
    "special_tokens_mask": "int8",
    "position_ids": "int32",
}
"""The kinds of token columns besides `tokens`, which has the smallest type that holds the vocabulary."""


@dataclass(frozen=True)
class TokenColumn:
    text: str
    """The name of the text whose ids it is made of."""
    kind: str
    """`tokens`, `input_ids`, `labels` or `loss_mask`."""


@dataclass(frozen=True)
class Columns(Stage):
    """The token columns come first, and the kept fields follow."""

    columns: dict[str, TokenColumn]

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        import pyarrow as pa

        from shardsmith.core import blocks, types

        ids = given.field(blocks.named(given, IDS)[0]).type
        own = [
            pa.field(name, ids if column.kind == "tokens" else pa.large_list(pa.type_for_alias(TYPES[column.kind])))
            for name, column in self.columns.items()
        ]
        stored = pa.schema([*own, *map(given.field, blocks.visible(given))])
        stored = types.noting_ids(stored, {name: column.kind for name, column in self.columns.items()})
        return stored.append(given.field(ORIGIN))

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np
        import pyarrow as pa

        from shardsmith.core import arrays

        def made(column: TokenColumn, block: pa.RecordBatch) -> pa.Array:
            ids = block[IDS + column.text]
            if column.kind == "tokens":
                return ids
            values = arrays.numbers(ids)
            values = np.ones_like(values) if column.kind == "loss_mask" else values
            return arrays.of_lists(arrays.of_numbers(values.astype(TYPES[column.kind])), arrays.offsets(ids))

        for block in blocks:
            schema = self.schema(block.schema, context)
            own = (made(self.columns[name], block) if name in self.columns else block[name] for name in schema.names)
            yield pa.RecordBatch.from_arrays(list(own), schema=schema)
