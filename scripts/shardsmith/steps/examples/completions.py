"""`prompt` and `completion` without a chat template."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shardsmith.core import arrays, blocks
from shardsmith.core.column_names import TEXT, TOKENS
from shardsmith.core.ragged import Ragged
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.steps.examples import EXAMPLE, PROMPT, RENDERED, SPANS
from shardsmith.steps.text.documents import Pattern

_STRING = pa.large_string()


@dataclass(frozen=True)
class Completions(Stage):
    """A record is dropped as empty if a completion is, or a bare prompt."""

    prompt: Pattern | None
    """None for a preference pair whose two texts both start with it."""
    completions: dict[str, Pattern]
    """The pattern of each completion, by the name of its text."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        names = TEXT + TOKENS, *[PROMPT] * bool(self.prompt), *(EXAMPLE + name for name in self.completions)
        return pa.schema([*given, *((name, _STRING) for name in names)])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            needed = self.completions.values() or filter(None, [self.prompt])
            texts, filled = zip(*(pattern.fill(block) for pattern in needed), strict=True)
            if self.prompt and self.completions:
                texts = self.prompt.fill(block)[0], *texts
            block = pa.record_batch([*block.columns, _joined(*texts), *texts], self.schema(block.schema, context))
            yield context.keep_only(block, np.all(filled, axis=0), "empty")


@dataclass(frozen=True)
class Join(Stage):
    """Puts the prompt before each completion. The text is tokenized whole, as the model saw text in pretraining."""

    names: list[str]

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        kinds = (TEXT, _STRING), (RENDERED, _STRING), (SPANS, pa.large_list(pa.int64()))
        made = [(prefix + name, type) for name in self.names for prefix, type in kinds]
        return pa.schema([*made, *map(given.field, passed_on(given))])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            texts = [block[EXAMPLE + name] for name in self.names]
            if PROMPT in block.schema.names:
                starts = np.diff(arrays.offsets(block[PROMPT]))
                texts = [_joined(block[PROMPT], text) for text in texts]
            else:
                pairs = zip(*(text.to_pylist() for text in texts), strict=True)
                starts = np.array([len(commonprefix(pair).encode()) for pair in pairs], np.int64)  # noqa: RUF071
            columns: list[pa.Array] = []
            for text in texts:
                edges = np.stack([starts, np.diff(arrays.offsets(text))], axis=1).ravel()
                columns += text, text, Ragged(edges, np.arange(len(block) + 1) * 2).to_lists()
            columns += (block[name] for name in passed_on(block.schema))
            yield pa.record_batch(columns, self.schema(block.schema, context))


def passed_on(schema: pa.Schema) -> list[str]:
    """The columns that outlast the making of an example's text."""
    used_up = {*blocks.named(schema, TEXT), *blocks.named(schema, EXAMPLE)}
    return [name for name in schema.names if name not in used_up]


def _joined(*texts: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*texts, array_of([""], _STRING)[0])
