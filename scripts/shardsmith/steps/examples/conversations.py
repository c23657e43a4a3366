"""Reads each record's conversation into an `Example`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.chat import example, layouts, messages
from shardsmith.chat.example import Example
from shardsmith.chat.messages import Message
from shardsmith.core import blocks
from shardsmith.core.column_names import AS_JSON, TEXT, TOKENS
from shardsmith.engine.context import Context
from shardsmith.engine.metrics import note_unused
from shardsmith.engine.rejections import Rejections
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.sources.faults import RecordError
from shardsmith.steps.examples import PACKED
from shardsmith.steps.examples.fields import Nested, first_filled
from shardsmith.steps.text.documents import Pattern

Field = Nested | Pattern


class Extras(NamedTuple):
    """What one record has beside its messages, each as JSON or plain text."""

    system: str | None
    history: str | None
    tools: str | None
    arguments: str | None
    documents: str | None


EXTRAS = layouts.SYSTEM, layouts.HISTORY, layouts.TOOLS, layouts.TEMPLATE_ARGUMENTS, layouts.DOCUMENTS
"""The usual names of each of `Extras`."""


@dataclass(frozen=True)
class Conversations(Stage):
    """A pattern makes one message: the user's for a prompt, and the assistant's for a completion."""

    VERSION: ClassVar[int] = 4
    is_slow = True

    prompt: list[Field]
    """Several are patterns, whose texts become the lines of one message."""
    completions: list[Field]
    """Whole conversations if there is no prompt. There are two for a preference pair, and none for a bare prompt."""
    extras: list[list[Nested]]
    """The fields that may hold each of `Extras`."""
    skips: bool

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        kept = [field for field in given if not field.name.startswith(AS_JSON)]
        return pa.schema([*kept, (TEXT + TOKENS, pa.large_string()), (PACKED, pa.large_binary())])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        rejections = Rejections(context, self.skips)
        for block in filter(len, given):
            extras = zip(*(first_filled(alike, block, context.metrics) for alike in self.extras), strict=True)
            answers = list(zip(*(_values(completion, block) for completion in self.completions), strict=True)) or [
                ()
            ] * len(block)
            texts, packed = [b""] * len(block), [b""] * len(block)
            is_sound = np.ones(len(block), np.bool_)
            for row, values in enumerate(zip(self._prompts(block), answers, extras, strict=True)):
                try:
                    if all((made := self._example(*values, context)).sides):
                        texts[row], packed[row] = made.transcript().encode(), made.packed()
                except (RecordError, ValueError, OverflowError, RecursionError) as error:
                    rejections.add(int(blocks.origins(block)[row]), _explained(error))
                    is_sound[row] = False
            schema = self.schema(block.schema, context)
            columns = array_of(texts, pa.large_string()), array_of(packed, pa.large_binary())
            block = pa.record_batch([*(block[name] for name in schema.names[:-2]), *columns], schema=schema)
            yield context.keep_only(blocks.where(block, is_sound), np.array(list(map(bool, texts)))[is_sound], "empty")
        rejections.save()

    def _prompts(self, block: pa.RecordBatch) -> list[str | None]:
        if len(self.prompt) < 2:
            return _values(self.prompt[0], block) if self.prompt else [None] * len(block)
        columns = [_values(place, block) for place in self.prompt]
        are_beside = [
            isinstance(place, Pattern) and place.paths[0].lower() in layouts.BESIDE_QUESTION for place in self.prompt
        ]
        for questions in (column for column, is_beside in zip(columns, are_beside, strict=True) if not is_beside):
            for texts in compress(columns, are_beside):
                texts[:] = [
                    None if text and question and layouts.is_quoted(text, question) else text
                    for text, question in zip(texts, questions, strict=True)
                ]
        return ["\n".join(filter(None, row)) for row in zip(*columns, strict=True)]

    def _example(
        self, prompt: str | None, answers: tuple[str | None, ...], given: tuple[str | None, ...], context: Context
    ) -> Example:
        start = _messages(self.prompt[0], prompt, "user") if self.prompt else None
        ends = [_messages(field, text, "assistant") for field, text in zip(self.completions, answers, strict=True)]
        sides = example.sides_of(start, ends)
        if not (any(given) and all(sides)):
            return Example(sides, None, {})
        extras = Extras(*given)
        if history := messages.parse_history(extras.history):
            history = list(map(example.untrained, history)) if len(sides) > 1 else history
            sides = [example.with_history(side, history) for side in sides]
        system = messages.parse_system(extras.system)
        sides = [example.with_system(side, system) for side in sides]
        if system and messages.text_of(sides[0][0].get("content")) != system:
            note_unused(context.metrics, "system", 1)
        variables = _variables(extras)
        among_variables = variables.pop("tools", None)
        tools = messages.parse_tools(extras.tools or among_variables)
        return Example(sides, None if tools and example.lists_tools_itself(sides[0], tools) else tools, variables)


def _variables(extras: Extras) -> dict[str, Any]:
    arguments = messages.loaded(extras.arguments, "`chat_template_kwargs`") or {}
    if not isinstance(arguments, dict):
        raise RecordError("`chat_template_kwargs` is not an object", "Make it one")
    if extras.documents:
        documents = messages.loaded_or_text(extras.documents)
        arguments["documents"] = [{"text": documents}] if isinstance(documents, str) else documents
    return {name: value for name, value in arguments.items() if value is not None}


def _values(field: Field, block: pa.RecordBatch) -> list[str | None]:
    if isinstance(field, Pattern):
        texts, is_filled = field.fill(block)
        return [text if filled else None for text, filled in zip(texts.to_pylist(), is_filled.tolist(), strict=True)]
    return field.texts(block)


def _messages(field: Field, text: str | None, role: str) -> list[Message]:
    if isinstance(field, Nested):
        return layouts.messages_in(field.path, text)
    return [{"role": role, "content": text}] if text else []


def _explained(error: Exception) -> RecordError:
    """Half of a surrogate pair, a number beyond 64 bits or endless nesting cannot be stored."""
    if isinstance(error, RecordError):
        return error
    return RecordError(f"the conversation holds a value that cannot be used ({error})", "Correct it")
