"""The sink, the spec and the loader behind `weight`, `token_budget` and `max_repeats`. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.core.column_names import FIRST
from shardsmith.engine.specs import Work
from shardsmith.engine.tasks import Flow, Loader, Pipeline, Sink, Written
from shardsmith.steps.mixture import quotas
from shardsmith.steps.mixture.quotas import Portion, Quota

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext


@dataclass(frozen=True)
class TallyTokens(Sink):
    """Its result serves every mixture with this seed."""

    seed: int

    @staticmethod
    def file(stem: str) -> str:
        return f"{stem}.npy"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.steps.mixture import mixture

        (flow,) = flows
        with job.draft(self.file(stem)) as draft:
            mixture.write_tally(flow.blocks(), self.seed, draft)
        return Written([self.file(stem)])


@dataclass(frozen=True)
class Mix(Work):
    """Decides how much of each source goes into the mixture."""

    tallies: str
    """A listing of each part's source and tally."""
    portions: dict[str, Portion]
    budget: int | None

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.mixture import mixture

        listed = job.load(self.tallies)
        tallies = {name: [job.path(file) for source, file in listed if source == name] for name in self.portions}
        profiles = {name: mixture.profile(paths) for name, paths in tallies.items()}
        available = {name: int(profile[-1]) for name, profile in profiles.items()}
        asked = quotas.asked(self.portions, available, self.budget)
        quotas.require_enough(self.portions, available, asked)
        job.save(job.file(), {name: mixture.quota(tallies[name], profiles[name], asked[name]) for name in asked})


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
        from shardsmith.engine.drops import DropLog
        from shardsmith.engine.metrics import Metrics
        from shardsmith.steps.mixture.mixture import draws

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
