"""The sink, the spec and the loader behind `weight`, `token_budget` and `max_repeats`. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.core.column_names import FIRST
from shardsmith.corpus.quotas import Portion, Quota
from shardsmith.pipeline.tasks import Flow, Loader, Pipeline, Sink, Written

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.pipeline.context import JobContext
    from shardsmith.stages.context import Context


@dataclass(frozen=True)
class TallyTokens(Sink):
    """Its result serves every mixture with this seed."""

    seed: int

    @staticmethod
    def file(stem: str) -> str:
        return f"{stem}.npy"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.corpus import mixture

        (flow,) = flows
        with job.draft(self.file(stem)) as draft:
            mixture.write_tally(flow.blocks(), self.seed, draft)
        return Written([self.file(stem)])


@dataclass(frozen=True)
class Mix:
    tallies: str
    """A listing of each part's source and tally."""
    portions: dict[str, Portion]
    budget: int | None


@dataclass(frozen=True)
class ReadMixed(Loader):
    """The chosen records of a pipeline. Repeats follow in further rounds, so that no document follows itself."""

    pipeline: Pipeline
    quotas_file: str
    source: str
    seed: int

    def schema(self, context: Context) -> pa.Schema:
        return self.pipeline.schema(context)

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        # The inner loader sets the context's metrics, which must happen before any stage starts.
        return self._rounds(self.pipeline.blocks(context), context)

    def _rounds(self, first: Iterator[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.core import blocks
        from shardsmith.corpus.mixture import draws
        from shardsmith.stages.drops import DropLog
        from shardsmith.stages.metrics import Metrics

        quota: Quota = serial.loads((context.cache / self.quotas_file).read_bytes())[self.source]
        for block in first:
            yield (
                block
                if quota.rounds
                else context.keep_only(block, draws(block, self.seed) < quota.threshold, "mixture")
            )
        for round in range(1, quota.rounds + bool(quota.threshold)):
            for block in self.pipeline.blocks(replace(context, metrics=Metrics(), drops=DropLog())):
                if round == quota.rounds:
                    block = blocks.where(block, draws(block, self.seed) < quota.threshold)
                context.metrics.counts.other["repeats"] += int(blocks.flags(block, FIRST).sum())
                yield block
