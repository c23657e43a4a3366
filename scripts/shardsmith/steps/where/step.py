"""`where`: keeps the records for which an expression is true."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa

from shardsmith.core import arrays, blocks
from shardsmith.core.errors import FieldError, InputError
from shardsmith.engine import fields, scores
from shardsmith.engine.context import Context
from shardsmith.engine.probing import output_schema
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import RecordStep
from shardsmith.steps import register
from shardsmith.steps.where.expression import Expression


@register("where")
@dataclass(frozen=True)
class Where(RecordStep):
    """Keeps the records for which an expression is true."""

    expression: str
    """Such as `score >= 3 and len(text) > 200`."""

    reads_text = False
    only_drops = True

    @property
    def fields(self) -> Sequence[str]:
        return list(Expression(self.expression).paths)

    def describe(self) -> str:
        return f"where: {self.expression}"

    def stages(self, records: Records) -> Sequence[Stage]:
        output_schema([self], records.schema)
        thresholds = Expression(self.expression).thresholds
        paths = dict.fromkeys(path for path, _, _ in thresholds)
        scored = [path for path in paths if scores.is_numeric(fields.type_of(records.schema, path))]
        return [*(NoteCuts(self.expression, path) for path in scored), self]

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        Expression(self.expression).evaluate(pa.RecordBatch.from_pylist([], given))
        return given

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        expression = Expression(self.expression)
        for block in filter(len, given):
            try:
                mask = arrays.numbers(expression.evaluate(block))
            except FieldError as error:
                file, _ = context.locate(int(blocks.origins(block)[0]))
                raise InputError(file, f"`where`: {error}", "Change the expression") from None
            yield context.keep_only(block, mask, "where")


@dataclass(frozen=True)
class NoteCuts(Stage):
    """Notes for the report the values of a field that the expression holds against numbers."""

    expression: str
    path: str

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        thresholds = [threshold for threshold in Expression(self.expression).thresholds if threshold.path == self.path]
        comparisons = [Expression(threshold.comparison) for threshold in thresholds]
        found = scores.Scores(self.path, "where", [scores.Cut(text, value) for _, value, text in thresholds])
        for block in filter(len, given):
            with suppress(FieldError):  # `Where` meets the same error, and names the file.
                found.add(block, [arrays.numbers(comparison.evaluate(block)) for comparison in comparisons])
            yield block
        scores.merge(context.metrics.scores, [found])
