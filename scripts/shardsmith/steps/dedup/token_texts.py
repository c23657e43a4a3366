"""The stages by which texts are compared with the ids of a tokenized data set."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks
from shardsmith.core.column_names import ORIGIN, TEXT, TOKENS
from shardsmith.core.ragged import Ragged
from shardsmith.dataset.tokenizer import Tokenizer
from shardsmith.engine import texts
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.steps.tokenize.shard_texts import UNKNOWN

_SCHEMA = pa.schema({TEXT + TOKENS: pa.large_string(), ORIGIN: blocks.ORIGIN_TYPE})


@dataclass(frozen=True)
class StoredTokenizer:
    """The tokenizer of a data set, with the settings that change what its ids decode to."""

    location: str
    checksums: list[str]
    newline: int | None
    parses_special_tokens: bool

    def is_like(self, other: "StoredTokenizer") -> bool:
        has_same_settings = (self.newline, self.parses_special_tokens) == (other.newline, other.parses_special_tokens)
        return has_same_settings and not set(self.checksums).isdisjoint(other.checksums)

    def loaded(self, context: Context) -> Tokenizer:
        if (key := f"tokenizer of {self.location}") not in context.shared:
            context.shared[key] = Tokenizer(self.location)
        tokenizer: Tokenizer = context.shared[key]
        return tokenizer

    def decoded(self, rows: Iterable[NDArray[Any]], context: Context) -> list[str]:
        """The libraries decode one document at a time."""
        tokenizer = self.loaded(context)
        return [tokenizer.decode(ids, keep_special_tokens=False) for ids in rows]


def _with_texts(block: pa.RecordBatch, found: list[str]) -> pa.RecordBatch:
    return pa.record_batch([array_of(found, pa.large_string()), block[ORIGIN]], schema=_SCHEMA)


@dataclass(frozen=True)
class DecodeIds(Stage):
    """Gives the text of a data set's column of ids."""

    tokenizer: StoredTokenizer
    column: str

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return _SCHEMA

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            ids = Ragged(arrays.numbers(block[self.column]), arrays.offsets(block[self.column]))
            yield _with_texts(block, self.tokenizer.decoded(map(ids.__getitem__, range(len(block))), context))


@dataclass(frozen=True)
class EncodeAndDecode(Stage):
    """Gives each text as it would come back from a data set whose tokenizer changes texts, such as by lower-casing."""

    tokenizer: StoredTokenizer
    only_with_unknown: bool = False
    """Set for texts that are decoded already, and differ only by the stand-in for an unknown token."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return _SCHEMA

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            found = texts.of_records(block, None).to_pylist()
            rows = [row for row, text in enumerate(found) if not self.only_with_unknown or UNKNOWN in text]
            ids = self.tokenizer.loaded(context).encode_batch([found[row] for row in rows])
            for row, text in zip(rows, self.tokenizer.decoded(ids, context), strict=True):
                found[row] = text
            yield _with_texts(block, found)
