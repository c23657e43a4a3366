"""Runs a plugin's record step, and makes sure that the counts agree with the records that it gives. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.core.column_names import ORIGIN
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.step import RecordStep


@dataclass(frozen=True)
class CheckedStep(Stage):
    step: RecordStep

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return self.step.schema(given, context)

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np

        from shardsmith.core.blocks import origins

        before, after, found = _Tally(context), _Tally(context), [np.zeros(0, np.uint32)]
        for block in after.of(self._blocks(before.of(blocks), context)):
            found.append(origins(block).copy())
            yield block
        parents = len(np.unique(np.concatenate(found)))
        missing = before.records - parents - (after.dropped - before.dropped)
        if (after.records > parents or missing < 0) and not self.step.adds_records:
            raise self._error("gives several records for one. Give its class `adds_records = True`")
        if missing > 0:
            raise self._error("leaves out records without counting them. Drop them with `context.keep_only`")
        # The cache counts the added records that are left. These are the ones that the step made and then dropped.
        context.metrics.counts.added -= missing

    def _blocks(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa

        made = self.step.apply(given, context)
        if not isinstance(made, Iterable):
            raise self._error("gives no blocks. Its `apply` must `yield` each")
        for block in made:
            if not isinstance(block, pa.RecordBatch):
                raise self._error(f"gives a {type(block).__name__}. Its `apply` must `yield` each pyarrow.RecordBatch")
            if ORIGIN not in block.schema.names:
                raise self._error(f"removes the column `{ORIGIN}`. Leave it in")
            yield block

    def _error(self, problem: str) -> ShardsmithError:
        return ShardsmithError(f"The step `{self.step.name}` {problem}.")


@dataclass
class _Tally:
    """Counts the records that pass a point of a pipeline, and those that the stages before that point have dropped."""

    context: Context
    records: int = 0
    dropped: int = 0

    def of(self, blocks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        start = self._all_dropped()
        for block in blocks:
            self.records += len(block)
            self.dropped += self._all_dropped() - start
            yield block
            start = self._all_dropped()
        self.dropped += self._all_dropped() - start

    def _all_dropped(self) -> int:
        return self.context.metrics.counts.dropped.total()
