"""Sees to the fields of a record that are no part of its example, so that none is lost in silence."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks
from shardsmith.core.column_names import AS_JSON, FIELD_NAMES
from shardsmith.engine import fields
from shardsmith.engine.context import Context
from shardsmith.engine.metrics import Metrics, note_unused
from shardsmith.engine.rejections import Rejections
from shardsmith.engine.stage import Stage
from shardsmith.sources import nested
from shardsmith.sources.faults import RecordError
from shardsmith.steps.examples import LABEL

_EMPTY = {None, "", "[]", "{}", "null"}
_VERDICTS = {"true", "false", "1", "0", "1.0", "0.0"}


@dataclass(frozen=True)
class Nested:
    """A field that holds lists or objects, or their JSON."""

    path: str

    def texts(self, block: pa.RecordBatch) -> list[str | None]:
        if AS_JSON + self.path in block.schema.names:
            column = block[AS_JSON + self.path]
        else:
            column = nested.column_as_json(fields.take(block, self.path))
        return [None] * len(block) if column.null_count == len(block) else list(column.to_pylist())


def first_filled(alike: list[Nested], block: pa.RecordBatch, metrics: Metrics | None = None) -> list[str | None]:
    """Return for each record the value of the first of these fields that is not empty.

    With `metrics`, a later field that has another value is counted as unused.
    """
    values: list[str | None] = [None] * len(block)
    for field in alike:
        if not any(texts := field.texts(block)):
            continue
        values = [value or (None if text in _EMPTY else text) for value, text in zip(values, texts, strict=True)]
        lost = sum(text != value and text not in _EMPTY for value, text in zip(values, texts, strict=True))
        if metrics and lost:
            note_unused(metrics, field.path, lost)
    return values


@dataclass(frozen=True)
class OtherFields(Stage):
    """Drops answers that are marked as bad, refuses what the example cannot hold, and counts the unused fields."""

    labels: list[Nested]
    refused: dict[str, list[str]]
    """By path, the problem and the cure for a record in which that field is filled."""
    used: list[str]
    """The top-level fields that the example or the config makes use of."""
    present: list[str]
    """The top-level fields of the source's first records, for blocks whose reader does not list them."""
    skips: bool
    stores_label: bool = False
    """Whether a bad answer stays, with its label. Every record must then have one."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        json_names = {AS_JSON + path for path in (FIELD_NAMES, *self.refused, *(label.path for label in self.labels))}
        return pa.schema(
            [*(field for field in given if field.name not in json_names), *[(LABEL, pa.bool_())] * self.stores_label]
        )

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        rejections = Rejections(context, self.skips)
        for block in filter(len, given):
            self._count_unused(block, context)
            is_bad, problems = self._judged(block, context)
            for row, problem in sorted(problems.items()):
                rejections.add(int(blocks.origins(block)[row]), problem)
            is_sound = ~np.isin(np.arange(len(block)), list(problems))
            names = self.schema(block.schema, context).names
            block = blocks.where(block.append_column(LABEL, arrays.of_flags(~is_bad)).select(names), is_sound)
            yield block if self.stores_label else context.keep_only(block, ~is_bad[is_sound], "undesirable")
        rejections.save()

    def _judged(self, block: pa.RecordBatch, context: Context) -> tuple[NDArray[np.bool_], dict[int, RecordError]]:
        """Return which answers are marked as bad, and by row what is wrong with a record."""
        problems: dict[int, RecordError] = {}
        for path, (problem, cure) in self.refused.items():
            if any(values := first_filled([Nested(path)], block)):
                problems |= {row: RecordError(problem, cure) for row, value in enumerate(values) if value}
        if self.stores_label:
            verdicts = [value and value.strip().lower() for value in first_filled(self.labels, block)]
            unlabelled = RecordError(
                "it has no label that is true or false", "Give it one, or leave it out with `where`"
            )
            problems |= {row: unlabelled for row, verdict in enumerate(verdicts) if verdict not in _VERDICTS}
            return np.array([verdict in ("false", "0", "0.0") for verdict in verdicts]), problems
        is_bad = np.zeros(len(block), np.bool_)
        for field in self.labels:
            if not any(values := first_filled([field], block)):
                continue
            labels = np.array([value and value.strip().lower() for value in values], object)
            is_bad |= labels == "false"
            for row in np.flatnonzero((labels == "0") | (labels == "0.0")).tolist():
                cure = f'If so, set `where: "{field.path} == 1"`. If it is a class, name it in `keep`'
                problems[row] = RecordError(f"its {field.path} is 0, which may mark the answer as bad", cure)
            if count := sum(label not in _VERDICTS for label in labels if label):
                note_unused(context.metrics, field.path, count)
        return is_bad, problems

    def _count_unused(self, block: pa.RecordBatch, context: Context) -> None:
        has_names = AS_JSON + FIELD_NAMES in block.schema.names
        for names, count in Counter(Nested(FIELD_NAMES).texts(block) if has_names else [None] * len(block)).items():
            for name in json.loads(names) if names else self.present:
                if name not in self.used:
                    note_unused(context.metrics, name, count)
