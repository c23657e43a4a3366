"""A step that must see the whole corpus before it can judge a record. Cheap to import."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.parts import Part
from shardsmith.engine.rules import DECIDE, GATHER
from shardsmith.engine.specs import Work
from shardsmith.engine.step import DocumentStep, Planner
from shardsmith.engine.tasks import Flow, Sink, Written
from shardsmith.engine.verdicts import Pass, Verdicts
from shardsmith.sources.listing.splits import is_for_training

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext


class CorpusStep(DocumentStep, ABC):
    """A subclass is a frozen dataclass. Its three methods run in different jobs, and pass files to each other."""

    @abstractmethod
    def gather(self, blocks: Iterable[pa.RecordBatch], target: Path) -> None:
        """Write what the decision needs to know of one part."""

    @abstractmethod
    def decide(self, gathered: list[Path], target: Path) -> None:
        """Write the decision. The held-out parts come first, and otherwise the order is that of the input."""

    @abstractmethod
    def verdicts(self, gathered: Path, decision: Path, part: int) -> Verdicts:
        """Return what becomes of the records of one part, whose place among the gathered files is `part`."""

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        jobs, order, parts = planner.jobs, held_out_first(parts), list(parts)
        handles = jobs.add_tasks(GATHER, [parts[number].into(_Gather(self), self.name) for number in order])
        files = [_gathered_file(handle.stem) for handle in handles]
        listing = jobs.listing(files, (handle.receipt for handle in handles))
        weight = sum(part.weight for part in parts)
        decision = jobs.add(DECIDE, _Decide(self, listing), [listing], weight=weight, labels=[self.name]).file()
        for place, number in enumerate(order):
            parts[number] = parts[number].selected([_Decided(self, files[place], decision, place)], [decision])
        return planner.with_stages(parts)


def held_out_first(parts: Sequence[Part]) -> list[int]:
    """Return the parts' numbers in the order in which a step that keeps the first of several should see them."""
    return sorted(range(len(parts)), key=lambda number: is_for_training(parts[number].split))


def _gathered_file(stem: str) -> str:
    return f"{stem}.gathered"


def _require_written(target: Path, step: CorpusStep, method: str) -> None:
    if not target.is_file():
        raise ShardsmithError(
            f"`{method}` of the step `{step.name}` wrote no file at `target`. Write one even if it is empty, and under "
            "that very name: `numpy.save` adds a suffix unless it is given an open file."
        )


@dataclass(frozen=True)
class _Gather(Sink):
    step: CorpusStep

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        with job.draft(_gathered_file(stem)) as draft:
            self.step.gather(flows[0].blocks(), draft)
            _require_written(draft, self.step, "gather")
        return Written([_gathered_file(stem)])


@dataclass(frozen=True)
class _Decide(Work):
    step: CorpusStep
    listing: str

    def run(self, job: JobContext) -> None:
        with job.draft(job.file()) as draft:
            self.step.decide(list(map(job.path, job.load(self.listing))), draft)
            _require_written(draft, self.step, "decide")


@dataclass(frozen=True)
class _Decided(Pass):
    step: CorpusStep
    gathered: str
    decision: str
    part: int

    def verdicts(self, context: Context) -> Verdicts:
        verdicts = self.step.verdicts(context.cache / self.gathered, context.cache / self.decision, self.part)
        if not isinstance(verdicts, Verdicts):
            raise ShardsmithError(f"The step `{self.step.name}` gives no verdicts. Return `Verdicts.of(self.name, …)`.")
        if verdicts.cuts is not None and not self.step.edits_text:
            raise ShardsmithError(f"The step `{self.step.name}` cuts the text. Give its class `edits_text = True`.")
        return verdicts
