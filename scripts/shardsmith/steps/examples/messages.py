"""`tokenizer: none` for fine-tuning data: the stages that write examples as messages, or as plain texts.

A column has one type in all shards, and what the examples need of it is known only once all are read. So `CheckAnswers`
flags each example, a pass over the corpus gathers the flags, and `Messages` chooses the columns by them.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntFlag, auto
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.chat.example import Example
from shardsmith.chat.exchange import Exchange
from shardsmith.chat.messages import Message
from shardsmith.core import arrays, blocks, types
from shardsmith.core.column_names import ORIGIN, TOKENS
from shardsmith.engine.context import Context
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.rejections import Rejections
from shardsmith.engine.stage import Stage
from shardsmith.engine.tasks import Flow, Sink, Written
from shardsmith.sources.faults import RecordError
from shardsmith.steps.examples import CHOSEN, EXAMPLE, LABEL, NEEDS, PACKED, PROMPT, REJECTED

CONVERSATION_KINDS = "messages", "prompt", "completion", "chosen", "rejected"
TOOLS, VARIABLES = "tools", "chat_template_kwargs"
"""These columns are added if any example has a value for them."""
_ANSWER_KINDS = {"completion", "solution", "reward_model"}
_STRING = pa.string()
_MESSAGE = pa.struct({"role": _STRING, "content": _STRING})
_TYPES = {"label": pa.bool_(), "reward_model": pa.struct({"style": _STRING, "ground_truth": _STRING})}
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Needs(IntFlag):
    """What an example has beyond messages of a role and a text."""

    JSON_MESSAGES = auto()
    TOOLS = auto()
    VARIABLES = auto()


@dataclass(frozen=True)
class CheckAnswers(Stage):
    """Drops the conversations that lack the answer which the columns need, and notes the `Needs` of the others."""

    kinds: list[str]
    skips: bool

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return given.append(pa.field(NEEDS, pa.uint8()))

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        rejections, needs_answer = Rejections(context, self.skips), not _ANSWER_KINDS.isdisjoint(self.kinds)
        for block in filter(len, given):
            needs, is_sound, is_whole = np.zeros(len(block), np.uint8), *np.ones((2, len(block)), np.bool_)
            for row, example in enumerate(map(Example.unpacked, block[PACKED].to_pylist())):
                try:
                    exchange = Exchange.of(example, None, needs_answer)
                except RecordError as error:
                    rejections.add(int(blocks.origins(block)[row]), error)
                    is_sound[row] = False
                    continue
                if needs_answer:
                    is_whole[row] = bool(exchange.prompt and exchange.answers)
                else:
                    is_whole[row] = exchange.trains_a_turn if "messages" in self.kinds else bool(exchange.prompt)
                needs[row] = self._needs(example, exchange)
                if needs[row] and "messages" in self.kinds and is_whole[row]:
                    context.metrics.counts.other.update(
                        "context_turns" for message in exchange.messages if "weight" in message
                    )
            block = blocks.where(block.append_column(NEEDS, arrays.of_numbers(needs)), is_sound)
            yield context.keep_only(block, is_whole[is_sound], "untrained")
        rejections.save()

    def _needs(self, example: Example, exchange: Exchange) -> Needs:
        written = (_value(exchange, kind) for kind in self.kinds if kind in CONVERSATION_KINDS)
        has_more = any(len(message) > 2 for turns in written for message in turns)
        return Needs(
            Needs.JSON_MESSAGES * has_more
            | Needs.TOOLS * bool(example.tools)
            | Needs.VARIABLES * bool(example.variables)
        )


def _value(exchange: Exchange, kind: str) -> Any:
    if kind in ("completion", CHOSEN, REJECTED):
        return exchange.answers[kind == REJECTED]
    if kind == "reward_model":
        return {"style": "rule", "ground_truth": exchange.solution}
    return getattr(exchange, kind)


@dataclass(frozen=True)
class Messages(Stage):
    """Messages are structs of `role` and `content`. If any has more keys, all are JSON, so none gains null keys."""

    VERSION = 2

    columns: dict[str, str]
    """The kind of each."""
    source: str
    system: str | None
    variables: dict[str, Any]
    needs_listing: str | None
    """Lists the files with the `Needs` of each part. Without it, the examples are taken to need nothing."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        needs = self._needs(context)
        turns = pa.list_(_STRING if Needs.JSON_MESSAGES in needs else _MESSAGE)
        made = {
            name: turns if kind in CONVERSATION_KINDS else _TYPES.get(kind, _STRING)
            for name, kind in self.columns.items()
        }
        made |= {name: _STRING for name, need in [(TOOLS, Needs.TOOLS), (VARIABLES, Needs.VARIABLES)] if need in needs}
        kept = [given.field(name) for name in (*blocks.visible(given), ORIGIN)]
        as_json = [name for name, type in made.items() if type == pa.list_(_STRING) or name == VARIABLES]
        return types.noting_json(pa.schema([*made.items(), *kept]), as_json, [TOOLS] * (Needs.TOOLS in needs))

    def _needs(self, context: Context) -> Needs:
        if self.needs_listing and self.needs_listing not in context.shared:
            files = json.loads((context.cache / self.needs_listing).read_bytes())
            every = [int((context.cache / file).read_text()) for file in files]
            context.shared[self.needs_listing] = int(np.bitwise_or.reduce(every))
        return Needs(context.shared[self.needs_listing] if self.needs_listing else 0)

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            examples = list(map(Example.unpacked, block[PACKED].to_pylist()))
            wants_answer = not _ANSWER_KINDS.isdisjoint(self.columns.values())
            exchanges = [Exchange.of(example, self.system, wants_answer) for example in examples]
            schema = self.schema(block.schema, context)
            yield pa.record_batch([self._column(field, block, examples, exchanges) for field in schema], schema)

    def _column(
        self, field: pa.Field, block: pa.RecordBatch, examples: list[Example], exchanges: list[Exchange]
    ) -> pa.Array:
        kind = self.columns.get(field.name)
        if field.name in block.schema.names or kind == "label":
            return block[LABEL if kind == "label" else field.name]
        values: list[Any]
        if kind == "data_source":
            values = [self.source] * len(block)
        elif kind:
            values = [_value(exchange, kind) for exchange in exchanges]
            values = list(map(_each_as_json, values)) if field.type == pa.list_(_STRING) else values
        elif field.name == TOOLS:
            values = [example.tools and _as_json(example.tools) for example in examples]
        else:
            values = [_as_json(self.variables | example.variables) for example in examples]
        return pa.array(values, field.type)


def _each_as_json(turns: list[Message]) -> list[str]:
    return list(map(_as_json, turns))


@dataclass(frozen=True)
class PlainTexts(Stage):
    """The columns of examples that are no conversations."""

    columns: dict[str, str]
    """The kind of each."""

    def _sources(self) -> dict[str, str]:
        hidden = {"prompt": PROMPT, "completion": EXAMPLE + TOKENS, "solution": EXAMPLE + TOKENS, "label": LABEL}
        return {name: hidden.get(kind, EXAMPLE + kind) for name, kind in self.columns.items()}

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        made = [(name, given.field(source).type) for name, source in self._sources().items()]
        return pa.schema([*made, *(given.field(name) for name in (*blocks.visible(given), ORIGIN))])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            schema, sources = self.schema(block.schema, context), self._sources()
            yield pa.record_batch([block[sources.get(name, name)] for name in schema.names], schema)


@dataclass(frozen=True)
class GatherNeeds(Sink):
    """Notes what a part's conversations need of the columns of messages."""

    has_variables: bool
    """Whether the config gives all of them template variables."""

    @staticmethod
    def file(stem: str) -> str:
        return f"{stem}.txt"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        (flow,), needs = flows, int(Needs.VARIABLES) * self.has_variables
        for block in flow.blocks():
            needs |= int(np.bitwise_or.reduce(arrays.numbers(block[NEEDS])))
        with job.draft(self.file(stem)) as draft:
            draft.write_text(str(needs))
        return Written([self.file(stem)])
