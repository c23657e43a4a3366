"""Takes conversations from the records' fields, and checks them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat, takewhile
from typing import ClassVar

import msgpack
import numpy as np
import pyarrow as pa

from shardsmith.chat import messages
from shardsmith.chat.messages import Message
from shardsmith.core import blocks
from shardsmith.core.column_names import HIDDEN, TEXT, TOKENS
from shardsmith.sources import nested
from shardsmith.sources.arrays import array_of
from shardsmith.sources.faults import RecordError
from shardsmith.stages import fields
from shardsmith.stages.base import Stage
from shardsmith.stages.context import Context
from shardsmith.stages.documents import Pattern
from shardsmith.stages.rejections import Rejections
from shardsmith.stages.tuning import EXAMPLE

PACKED = f"{EXAMPLE}chat"
"""In MessagePack: the tools, and a list of messages for each text."""
AS_JSON = f"{HIDDEN}json:"
"""The prefix of the columns in which the readers give a field as JSON, exactly as each record has it."""


@dataclass(frozen=True)
class Nested:
    """A field that holds lists or objects, or their JSON."""

    path: str

    def texts(self, block: pa.RecordBatch) -> list[str | None]:
        if AS_JSON + self.path in block.schema.names:
            return list(block[AS_JSON + self.path].to_pylist())
        return list(nested.column_as_json(fields.take(block, self.path)).to_pylist())


@dataclass(frozen=True)
class Conversations(Stage):
    """A pattern makes one message: the user's for a prompt, and the assistant's for a completion."""

    VERSION: ClassVar[int] = 2

    prompt: Nested | Pattern | None
    completions: list[Nested | Pattern]
    """Whole conversations if there is no prompt. There are two for a preference pair."""
    tools: Nested | None
    system: Nested | None
    skips: bool

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        kept = [field for field in given if not field.name.startswith(AS_JSON)]
        return pa.schema([*kept, (TEXT + TOKENS, pa.large_string()), (PACKED, pa.large_binary())])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        rejections, pack = Rejections(context, self.skips), msgpack.Packer().pack
        for block in filter(len, given):
            columns = [_values(own, block) for own in (self.tools, self.system, self.prompt, *self.completions)]
            texts, packed = [b""] * len(block), [b""] * len(block)
            is_sound = np.ones(len(block), np.bool_)
            for row, (schemas, system, prompt, *completions) in enumerate(zip(*columns, strict=True)):
                try:
                    sides, tools = self._sides(system, prompt, completions), messages.parse_tools(schemas)
                    if all(sides):
                        texts[row] = "\n\n".join(map(messages.transcript, sides, repeat(tools))).encode()
                        packed[row] = pack([tools, sides])
                except (RecordError, ValueError, OverflowError, RecursionError) as error:
                    rejections.add(int(blocks.origins(block)[row]), _explained(error))
                    is_sound[row] = False
            schema = self.schema(block.schema, context)
            made = array_of(texts, pa.large_string()), array_of(packed, pa.large_binary())
            block = pa.record_batch([*(block[name] for name in schema.names[:-2]), *made], schema=schema)
            yield context.keep_only(blocks.where(block, is_sound), np.array(list(map(bool, texts)))[is_sound], "empty")
        rejections.save()

    def _sides(self, system: str | None, prompt: str | None, completions: list[str | None]) -> list[list[Message]]:
        """Whole conversations, in which the assistant's messages before the completion have the weight 0."""
        if self.prompt is None and len(completions) == 1:
            return [_messages(self.completions[0], completions[0], "assistant", system)]
        start = _messages(self.prompt, prompt, "user", system) if self.prompt else []
        ends = [_messages(*own, "assistant") for own in zip(self.completions, completions, strict=True)]
        # Many sets of preferences repeat the prompt at the start of each side, or have it only there.
        if len(ends) == 2 and all(end and end[0]["role"] in ("system", "developer", "user") for end in ends):
            shared = takewhile(lambda both: both[0] == both[1], zip(ends[0][:-1], ends[1][:-1], strict=False))
            start = [message for message, _ in shared]
            ends = [end[len(start) :] for end in ends]
        start = [own | {"weight": 0} if own["role"] == "assistant" else own for own in start]
        return [start + end if end else [] for end in ends]


def _values(field: Nested | Pattern | None, block: pa.RecordBatch) -> list[str | None]:
    if isinstance(field, Pattern):
        texts, is_filled = field.fill(block)
        return [text if own else None for text, own in zip(texts.to_pylist(), is_filled.tolist(), strict=True)]
    return field.texts(block) if field else [None] * len(block)


def _messages(field: Nested | Pattern, text: str | None, role: str, system: str | None = None) -> list[Message]:
    if isinstance(field, Nested):
        return messages.parse(text, field.path, system)
    return [{"role": role, "content": text}] if text else []


def _explained(error: Exception) -> RecordError:
    """Half of a surrogate pair, a number beyond 64 bits or endless nesting cannot be stored."""
    if isinstance(error, RecordError):
        return error
    return RecordError(f"the conversation holds a value that cannot be used ({error})", "Correct it")
