"""`columns` without `sequence_length`: gives the ids of whole documents their names and types."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shardsmith.core.column_kinds import EMPTY, NOT_TRAINED, SHIFTED, TYPES
from shardsmith.core.column_names import IDS, MASK, ORIGIN, SENTENCE_NUMBERS, TOKENS, TYPE_IDS
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from shardsmith.engine.context import Context


@dataclass(frozen=True)
class TokenColumn:
    text: str
    """The name of the text whose ids it is made of."""
    kind: str
    """One of `DOCUMENT_COLUMNS`, or for a sentence pair also `token_type_ids` or `special_tokens_mask`; or `empty`."""
    prompt: str | None = None
    """The name of a text that goes before it, and is not trained."""


@dataclass(frozen=True)
class Columns(Stage):
    """The token columns come first, and the kept fields follow."""

    columns: dict[str, TokenColumn]
    is_fine_tuning: bool = False
    """Whether the data set has masks, even if these blocks have none. Trained tokens are then counted."""
    has_pairs: bool = False
    """Whether the records are preference pairs. All their columns of ids are then counted."""

    @property
    def keeps_ids(self) -> bool:  # type: ignore[override]
        return self.columns == {TOKENS: TokenColumn(TOKENS, "tokens")}

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        import pyarrow as pa

        from shardsmith.core import blocks, types

        ids = given.field(blocks.named(given, IDS)[0]).type
        by_kind = {kind: pa.large_list(pa.type_for_alias(items)) for kind, items in TYPES.items()}
        by_kind |= {"tokens": ids, EMPTY: pa.null()}
        token_fields = [pa.field(name, by_kind[column.kind]) for name, column in self.columns.items()]
        stored = pa.schema([*token_fields, *map(given.field, blocks.visible(given))])
        stored = types.noting_ids(stored, {name: column.kind for name, column in self.columns.items()})
        if self.has_pairs:
            stored = types.noting_counted(
                stored, [name for name, column in self.columns.items() if column.kind == "input_ids"]
            )
        return stored.append(given.field(ORIGIN))

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np
        import pyarrow as pa

        figures = Counter[str]()
        for block in blocks:
            if self.is_fine_tuning or MASK in block.schema.names:
                figures["trained"] += int(np.count_nonzero(_trained(block, TOKENS)))
            schema = self.schema(block.schema, context)
            made = (_made(self.columns[name], block) if name in self.columns else block[name] for name in schema.names)
            yield pa.RecordBatch.from_arrays(list(made), schema=schema)
        context.metrics.counts.other.update(figures)


def _made(column: TokenColumn, block: pa.RecordBatch) -> pa.Array:
    import numpy as np
    import pyarrow as pa

    from shardsmith.core import arrays

    if column.kind == EMPTY:
        return pa.nulls(len(block))
    ids = block[IDS + column.text]
    if column.kind == "tokens":
        return ids
    values, offsets, is_answer = arrays.numbers(ids), arrays.offsets(ids), None
    if column.prompt:
        values, offsets, is_answer = _joined(block[IDS + column.prompt], ids)
    if column.kind == "attention_mask":
        values = np.ones(len(values), np.int8)
    elif column.kind == "token_type_ids":
        values = arrays.numbers(block[TYPE_IDS])
    elif column.kind == "special_tokens_mask":
        values = arrays.numbers(block[SENTENCE_NUMBERS]) == 0
    elif column.kind != "input_ids":
        trained = _trained(block, column.text) if is_answer is None else is_answer
        is_labels = SHIFTED.get(column.kind, column.kind) == "labels"
        values = np.where(trained, values, np.int64(NOT_TRAINED)) if is_labels else trained
        if column.kind in SHIFTED:
            values = shifted(values, offsets, NOT_TRAINED if is_labels else 0)
    return arrays.of_lists(arrays.of_numbers(values.astype(TYPES[column.kind], copy=False)), offsets)


def shifted(values: NDArray[Any], offsets: NDArray[np.int64], filler: int) -> NDArray[Any]:
    """Move the values of each record one place to the left, and end it with `filler`."""
    import numpy as np

    moved = np.roll(values, -1)
    moved[offsets[offsets > 0] - 1] = filler
    return moved


def _trained(block: pa.RecordBatch, text: str) -> NDArray[np.int8]:
    import numpy as np

    from shardsmith.core import arrays

    if MASK in block.schema.names:
        return arrays.numbers(block[MASK])
    return np.ones(arrays.count_items(block[IDS + text]), np.int8)


def _joined(prompts: pa.Array, answers: pa.Array) -> tuple[NDArray[Any], NDArray[np.int64], NDArray[np.bool_]]:
    """Return the ids of each prompt followed by its answer, their offsets, and which of them are the answers'."""
    import numpy as np

    from shardsmith.core import arrays

    runs = np.stack([np.diff(arrays.offsets(side)) for side in (prompts, answers)], axis=1)
    is_answer = np.repeat(np.tile([False, True], len(runs)), runs.ravel())
    ids = np.empty(len(is_answer), np.int32)
    ids[~is_answer], ids[is_answer] = arrays.numbers(prompts), arrays.numbers(answers)
    return ids, arrays.running(runs.sum(axis=1)), is_answer
