"""`columns` without `sequence_length`: gives the ids of whole documents their names and types."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.core.column_names import IDS, MASK, ORIGIN, TOKENS
from shardsmith.stages.base import Stage

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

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
NOT_TRAINED = -100
"""The label that PyTorch's loss ignores."""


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
    is_fine_tuning: bool = False
    """Whether the data set has masks, even if these blocks have none. Trained tokens are then counted."""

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
            if column.kind == "loss_mask":
                values = trained(block)
            elif column.kind == "labels" and MASK in block.schema.names:
                values = np.where(trained(block), values, np.int64(NOT_TRAINED))
            values = values.astype(TYPES[column.kind], copy=False)
            return arrays.of_lists(arrays.of_numbers(values), arrays.offsets(ids))

        def trained(block: pa.RecordBatch) -> NDArray[np.int8]:
            if MASK in block.schema.names:
                return arrays.numbers(block[MASK])
            return np.ones(arrays.count_items(block[IDS + TOKENS]), np.int8)

        figures = Counter[str]()
        for block in blocks:
            if self.is_fine_tuning or MASK in block.schema.names:
                figures["trained"] += int(np.count_nonzero(trained(block)))
            schema = self.schema(block.schema, context)
            own = (made(self.columns[name], block) if name in self.columns else block[name] for name in schema.names)
            yield pa.RecordBatch.from_arrays(list(own), schema=schema)
        context.metrics.counts.other.update(figures)
