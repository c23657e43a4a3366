"""The texts by which fine-tuning examples are compared for `dedup: near`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os.path import commonprefix

import pyarrow as pa

from shardsmith.chat.example import Example
from shardsmith.core.column_names import ANSWER, IS_GOOD, ORIGIN, SETTING, TEXT, TOKENS
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.steps.examples import CHOSEN, EXAMPLE, LABEL, PACKED, REJECTED

_STRING = pa.large_string()
_SCHEMA = pa.schema({TEXT + TOKENS: _STRING, SETTING: _STRING, ANSWER: _STRING, ORIGIN: pa.uint32()})


@dataclass(frozen=True)
class TurnTexts(Stage):
    """Sets apart the system prompt and the tools, and gives the answer a column of its own.

    Otherwise a long system prompt or a long question would make all examples that share it alike.
    """

    VERSION = 3

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        schema = _SCHEMA if PACKED in given.names else given.append(pa.field(ANSWER, _STRING))
        return schema.append(pa.field(IS_GOOD, pa.bool_())) if LABEL in given.names else schema

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            labels = block[LABEL] if LABEL in block.schema.names else None
            if PACKED in block.schema.names:
                examples = map(Example.unpacked, block[PACKED].to_pylist())
                rows = ((*example.turns_and_setting(), example.last_answers()) for example in examples)
                texts = (array_of(column, _STRING) for column in zip(*rows, strict=True))
                block = pa.record_batch([*texts, block[ORIGIN]], schema=_SCHEMA)
            else:
                block = block.append_column(ANSWER, _answers(block))
            yield block if labels is None else block.append_column(IS_GOOD, labels)


def _answers(block: pa.RecordBatch) -> pa.Array:
    """Both texts of a pair may start with the prompt, so what they share is left out."""
    if EXAMPLE + TOKENS in block.schema.names:
        return block[EXAMPLE + TOKENS]
    if EXAMPLE + CHOSEN not in block.schema.names:
        return array_of([""] * len(block), _STRING)
    answers = []
    for chosen, rejected in zip(*(block[EXAMPLE + side].to_pylist() for side in (CHOSEN, REJECTED)), strict=True):
        start = len(commonprefix([chosen, rejected]))  # noqa: RUF071
        answers.append(f"{chosen[start:]}\n{rejected[start:]}")
    return array_of(answers, _STRING)
