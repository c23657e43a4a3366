"""The stages for records that an earlier run has tokenized."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from shardsmith import tokenizers
from shardsmith.core import arrays
from shardsmith.core.blocks import origins, where
from shardsmith.core.column_kinds import NOT_TRAINED
from shardsmith.core.column_names import FIRST, IDS, LAST, MASK, TEXT, TOKENS
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.ragged import Ragged, id_type
from shardsmith.engine.context import Context
from shardsmith.engine.metrics import TokenizerInfo
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.steps.tokenize.model import PlannedModel


@dataclass(frozen=True)
class Restore(Stage):
    """Adds the ids and the mask as encoding would give them."""

    ids: str
    mask: str | None
    mask_is_labels: bool
    tokenizer: TokenizerInfo

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        ids = pa.large_list(pa.from_numpy_dtype(id_type(self.tokenizer.vocab_size)))
        return pa.schema([*given, (IDS + TOKENS, ids), *[(MASK, pa.large_list(pa.int8()))] * bool(self.mask)])

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            context.metrics.tokenizer = context.metrics.tokenizer or replace(
                self.tokenizer, added={**self.tokenizer.added}
            )
            values = [arrays.numbers(block[self.ids]).astype(id_type(self.tokenizer.vocab_size), copy=False)]
            if self.mask:
                values.append(
                    (arrays.numbers(block[self.mask]) != (NOT_TRAINED if self.mask_is_labels else 0)).view("i1")
                )
            made = (Ragged(value, arrays.offsets(block[self.ids])).to_lists() for value in values)
            yield pa.record_batch([*block.columns, *made], self.schema(block.schema, context))


@dataclass(frozen=True)
class SameTokenizer(Stage):
    """A model from the hub is known only once a job has fetched it."""

    model: PlannedModel
    checksums: list[str]
    """The checksums by which the source knows its model."""
    source: str
    has_bos: bool | None = None
    """Whether its documents start with BOS, if that must be what the model does by default."""

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        if (key := f"checksums {self.model}") not in context.shared:
            context.shared[key] = self.model.checksums(context.cache)
        if context.shared[key].isdisjoint(self.checksums):
            raise other_tokenizer(self.source, "`tokenizer` names")
        if self.has_bos is not None and self.has_bos != self._adds_bos(context):
            state, value = ("with", "true") if self.has_bos else ("without", "false")
            raise ShardsmithError(
                f"The documents of the source {self.source} were tokenized {state} BOS, unlike what the model's own "
                f"tokenizer does for the other sources. Make that data set again, or set `bos: {value}`."
            )
        yield from blocks

    def _adds_bos(self, context: Context) -> bool:
        if (key := f"adds BOS {self.model}") not in context.shared:
            context.shared[key] = tokenizers.load(
                self.model.for_encoding(context.cache), decodes_only=True
            ).prefix_ids()
        return bool(context.shared[key])


def other_tokenizer(source: str, than: str) -> ShardsmithError:
    return ShardsmithError(
        f"The source {source} was made with another tokenizer than {than}, so the same id would mean two things. "
        "Tokenize all sources with one."
    )


@dataclass(frozen=True)
class Decode(Stage):
    """Adds the text again, for the passes that compare texts. The library takes one document at a time.

    A data set does not say which records are pieces of a large document, so that is left out for all.
    """

    model: PlannedModel

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        kept = [field for field in given if field.name not in (FIRST, LAST)]
        return pa.schema([*kept, (TEXT + TOKENS, pa.large_string())])

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        if (key := f"decoder {self.model}") not in context.shared:
            context.shared[key] = tokenizers.load(self.model.for_encoding(context.cache), decodes_only=True)
        for block in filter(len, blocks):
            assert context.metrics.tokenizer
            # The last example of a conversation has all its turns, and stands for the others.
            block = where(block, np.diff(origins(block).astype(np.int64), append=-1) != 0)
            ids, added = Ragged.from_arrow(block[IDS + TOKENS]), context.metrics.tokenizer.added
            texts = [tokenizers.decode(context.shared[key], ids[row], added) for row in range(len(ids))]
            block = block.select(self.schema(block.schema, context).names[:-1])
            yield block.append_column(TEXT + TOKENS, array_of(texts, pa.large_string()))
