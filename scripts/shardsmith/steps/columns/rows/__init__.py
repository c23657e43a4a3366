"""`sequence_length`: documents of any length in, rows of one length out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from shardsmith.core.column_names import MASK
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context

PACKINGS = {"concat": "concat", "pad": "pad", "best-fit": "best_fit"}
"""The modules of the packings. Each has `pack(blocks, ids, length)`, which yields documents with their `Segments`."""


@dataclass(frozen=True)
class Rows(Stage):
    """Neither the rows nor their division into blocks depend on how the documents are divided into blocks."""

    VERSION: ClassVar[int] = 2

    length: int
    packing: str
    ids: str
    """The column that holds the documents' ids."""
    columns: dict[str, str]
    """The kind of each column of the rows: one that is made from the ids, such as `attention_mask`; or `per_token`
    or `per_document` for the documents' column of that name."""
    pad_id: int | None = None
    """None for the tokenizer's pad id, or else its EOS, or else 0."""
    is_fine_tuning: bool = False
    """Whether the data set has masks, even if these blocks have none. Trained tokens are then counted."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        from shardsmith.steps.columns.rows import render

        return render.schema(given, self.length, self.ids, self.columns, self.packing == "pad")

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.steps.columns.rows import render

        pack, figures = import_module(f"{__name__}.{PACKINGS[self.packing]}").pack, Counter(padding=0)
        for documents, segments in pack(filter(len, blocks), self.ids, self.length):
            added = context.metrics.tokenizer.added if context.metrics.tokenizer else {}
            special_ids = [id for name in ("bos", "eos") if (id := added.get(name)) is not None]
            is_masked = self.is_fine_tuning or MASK in documents.schema.names
            layout = render.RowFormat(
                self.length, self.ids, self.columns, self._pad_id(context), special_ids, is_masked
            )
            figures["padding"] += len(segments.fills) * self.length - int(segments.fills.sum())
            schema = self.schema(documents.schema, context)
            for rows in render.rows(documents, segments, layout, schema):
                if is_masked:
                    figures["trained"] += int(rows.is_trained.sum())
                yield rows.of(schema)
        context.metrics.counts.other.update(figures)
        if context.metrics.tokenizer:
            context.metrics.tokenizer.added["pad"] = self._pad_id(context)

    def _pad_id(self, context: Context) -> int:
        choices = [self.pad_id]
        if tokenizer := context.metrics.tokenizer:
            choices += tokenizer.own_ids["pad"], tokenizer.added["eos"], tokenizer.own_ids["eos"]
        return next((id for id in choices if id is not None), 0)
