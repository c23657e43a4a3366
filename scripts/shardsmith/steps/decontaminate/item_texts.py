"""Makes the texts of a test set's items from fields of any shape, such as a list of choices or a conversation."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from string import ascii_uppercase
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.chat import messages
from shardsmith.core.column_names import AS_JSON, ORIGIN, TEXT, TOKENS
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.sources.faults import RecordError
from shardsmith.sources.kinds.json.json_shapes import is_conversation
from shardsmith.steps.text.documents import Pattern

_STRING = pa.large_string()


@dataclass(frozen=True)
class ItemTexts(Stage):
    """Gives each item its text, and a variant that a document may have instead, which is empty if there is none.

    The variant of a list has a letter before each choice. That of a conversation is its first question alone.
    """

    pattern: Pattern
    """The readers give each of its fields as an `AS_JSON` column, so that the items need not share a schema."""
    nested: list[str]
    """The fields that hold lists or objects."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return pa.schema([(TEXT + TOKENS, _STRING), (TEXT + "variant", _STRING), given.field(ORIGIN)])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            columns = [self._forms(block, path) for path in self.pattern.paths]
            texts, variants = [], []
            for row in zip(*columns, strict=True):
                text, variant = map(self._filled, zip(*row, strict=True))
                texts.append(text)
                variants.append(b"" if variant == text else variant)
            made = [array_of(texts, _STRING), array_of(variants, _STRING), block[ORIGIN]]
            items = pa.record_batch(made, schema=self.schema(block.schema, context))
            yield context.keep_only(items, np.array(list(map(bool, texts))), "empty")

    def _forms(self, block: pa.RecordBatch, path: str) -> list[tuple[str, str]]:
        values = block[AS_JSON + path].to_pylist()
        return [_forms(value) if value and path in self.nested else (value or "",) * 2 for value in values]

    def _filled(self, values: tuple[str, ...]) -> bytes:
        if not any(map(str.strip, values)):
            return b""
        pairs = zip(self.pattern.literals, (*values, ""), strict=True)
        return "".join(literal + value for literal, value in pairs).encode(errors="replace")


def _forms(text: str) -> tuple[str, str]:
    """The text and the variant of a nested field. A conversation is written as those in the training data are."""
    try:
        value = json.loads(text, strict=False)
        if is_conversation(value):
            with suppress(RecordError):  # One with images or unknown roles is taken like any other list.
                turns = messages.parse(text, "")
                questions = (messages.text_of(turn.get("content")) for turn in turns if turn["role"] == "user")
                return messages.transcript(turns, None), next(questions, "")
        return _flattened(value, False), _flattened(value, True)
    except (ValueError, RecursionError):  # This record has a plain string where the others have a list.
        return text, text


def _flattened(value: Any, with_letters: bool) -> str:
    """A line for each value. An object's labels and numbers, such as an answer's offset, are no part of its text."""
    if isinstance(value, dict):
        members = (member for key, member in value.items() if key not in ("label", "labels") and _has_text(member))
        return "\n".join(_flattened(member, with_letters) for member in members)
    if isinstance(value, list):
        lines = (_flattened(member, with_letters) for member in value)
        return "\n".join(map("{}. {}".format, cycle(ascii_uppercase), lines) if with_letters else lines)
    return "" if value is None else str(value)


def _has_text(value: Any) -> bool:
    return any(map(_has_text, value)) if isinstance(value, list) else isinstance(value, str | dict)
