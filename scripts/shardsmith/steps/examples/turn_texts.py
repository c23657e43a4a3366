"""The text by which conversations are compared for `dedup: near`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from shardsmith.chat.example import Example
from shardsmith.core.column_names import IS_GOOD, ORIGIN, SETTING, TEXT, TOKENS
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.steps.examples import LABEL, PACKED

_SCHEMA = pa.schema({TEXT + TOKENS: pa.large_string(), SETTING: pa.large_string(), ORIGIN: pa.uint32()})


@dataclass(frozen=True)
class TurnTexts(Stage):
    """Sets the system prompt and the tools apart, since a long one would make all conversations alike."""

    VERSION = 2

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        schema = _SCHEMA if PACKED in given.names else given
        return schema.append(pa.field(IS_GOOD, pa.bool_())) if LABEL in given.names else schema

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            labels = block[LABEL] if LABEL in block.schema.names else None
            if PACKED in block.schema.names:
                pairs = (Example.unpacked(own).turns_and_setting() for own in block[PACKED].to_pylist())
                texts = (array_of(list(own), pa.large_string()) for own in zip(*pairs, strict=True))
                block = pa.record_batch([*texts, block[ORIGIN]], schema=_SCHEMA)
            yield block if labels is None else block.append_column(IS_GOOD, labels)
