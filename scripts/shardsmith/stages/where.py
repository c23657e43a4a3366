"""`where`: keeps the records for which an expression is true."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from shardsmith.core import arrays, blocks
from shardsmith.core.errors import InputError
from shardsmith.stages.base import Stage
from shardsmith.stages.context import Context
from shardsmith.stages.expression import Expression
from shardsmith.stages.fields import FieldError


@dataclass(frozen=True)
class Where(Stage):
    expression: str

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
