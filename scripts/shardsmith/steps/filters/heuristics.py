"""The compiled filters: Gopher's, C4's, FineWeb's and `length`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.steps.filters import rules
from shardsmith.steps.filters.texts import texts_of

if TYPE_CHECKING:
    from shardsmith.steps.filters._rules import Judge


@dataclass(frozen=True)
class Heuristics(Stage):
    """Neighbouring filters share a stage, and so split each document into words once."""

    column: str
    filters: dict[str, dict[str, Any]]

    VERSION = 2

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        self.judge()
        return given

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        judge, active_rules = self.judge(), list(rules.of(self.filters))
        for block in filter(len, given):
            context.metrics.thresholds |= {rule.reason: rule.threshold for rule in active_rules if rule.reason}
            yield self._kept(block, judge, active_rules, context)

    def _kept(
        self, block: pa.RecordBatch, judge: "Judge", active_rules: list[rules.Heuristic], context: Context
    ) -> pa.RecordBatch:
        texts = texts_of(block, self.column)
        failed, values, removed_lines, content, offsets = judge.judge(texts.values, texts.offsets)
        for number in np.flatnonzero(np.bincount(failed[failed >= 0])).tolist():
            reason = active_rules[number].reason
            context.count_dropped(
                block, failed == number, reason, lambda row: active_rules[failed[row]].note(values[row])
            )
        if judge.cleans:
            context.metrics.counts.other["removed_lines"] += int(removed_lines.sum())
            cleaned = pa.LargeStringArray.from_buffers(len(block), pa.py_buffer(offsets), pa.py_buffer(content))
            field = block.schema.field(self.column)
            block = block.set_column(block.schema.get_field_index(self.column), field, cleaned.cast(field.type))
        return blocks.where(block, failed < 0)

    def judge(self) -> "Judge":
        try:
            from shardsmith.steps.filters._rules import Judge
        except ImportError:
            raise ShardsmithError(
                f"`filters`: `{next(iter(self.filters))}` is compiled code, and this Shardsmith was installed without "
                "a C compiler. Install one, such as GCC, and then install Shardsmith again."
            ) from None
        stop_words = [word for settings in self.filters.values() for word in settings.get("stop_words", [])]
        splitting = rules.splitting(self.filters)
        return Judge(list(rules.of(self.filters)), rules.cleaning(self.filters), stop_words, splitting)
