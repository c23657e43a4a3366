"""The jobs of a step that cuts repeated text. Cheap to import.

Each part's keys are written as sorted runs, a job matches one range of keys in all parts, and each part is then cut and
stored, so that later steps read the result rather than cut again.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from shardsmith.engine.compiled import require_compiled
from shardsmith.engine.corpus_step import held_out_first
from shardsmith.engine.loaders import CacheBlocks, ReadCached
from shardsmith.engine.parts import Part
from shardsmith.engine.rules import DECIDE, GATHER, PROCESS
from shardsmith.engine.specs import Work
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import DocumentStep, Planner
from shardsmith.engine.tasks import Flow, Pipeline, Sink, Written
from shardsmith.steps.repeats.found import Found, Index
from shardsmith.steps.repeats.publishing import MostRemoved

if TYPE_CHECKING:
    from shardsmith.core.ragged import Ragged
    from shardsmith.engine.job_context import JobContext
    from shardsmith.engine.records import Records

PARTS_PER_JOB = 8


class RepeatStep(DocumentStep, ABC):
    """A subclass is a frozen dataclass. Its three methods run in different jobs."""

    edits_text = True
    rule = GATHER
    suffixes: ClassVar[Sequence[str]] = ("keys",)
    """The suffixes of the files of an index."""
    piece: ClassVar[str]
    """What the report calls one of the things that it cuts."""

    @abstractmethod
    def index(self, texts: Iterable[Ragged], target: Index) -> None:
        """Write the index of one part. Its file `keys` has sorted runs, each of which holds a key once."""

    @abstractmethod
    def match(self, keys: list[Path], bucket: int, buckets: int, target: Path) -> None:
        """Write the matches among one bucket of the keys of all parts, as sorted runs in the order of the parts."""

    @abstractmethod
    def finder(self, part: int, index_of: Callable[[int], Index], matches: list[Path]) -> Callable[[Ragged], Found]:
        """Return a function that is given the texts of each of the part's blocks in turn."""

    def check(self, sources: Sequence[Records]) -> None:
        require_compiled(f"{__package__}._repeats", self.name)
        super().check(sources)

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        jobs, order, parts = planner.jobs, held_out_first(parts), list(parts)
        indexed = jobs.add_tasks(GATHER, [parts[number].into(_WriteIndex(self), self.name) for number in order])
        files = [_index_files(self, handle.stem) for handle in indexed]
        indexes = jobs.listing(files, (handle.receipt for handle in indexed))
        count = ceil(len(parts) / PARTS_PER_JOB)
        weight = sum(part.weight for part in parts) // max(count, 1)
        buckets = (_Match(self, indexes, bucket, count) for bucket in range(count))
        found = [jobs.add(DECIDE, bucket, [indexes], weight=weight, labels=[self.name]).file() for bucket in buckets]
        matches = jobs.listing(found, found)
        requests = []
        for place, part in enumerate(parts[number] for number in order):
            sink = _CutAndStore(self, indexes, matches, place, list(planner.stages.get(str(part.source), ())))
            requests.append(part.then(inputs=[matches]).into(sink, self.name))
        stored = jobs.add_tasks(PROCESS, requests)
        for number, (stem, receipt) in zip(order, stored, strict=True):
            pipeline = Pipeline(ReadCached(stem))
            parts[number] = replace(
                parts[number], pipeline=pipeline, inputs=[receipt], stream=None, is_quick_to_load=True
            )
        tallies = [_tally_file(handle.stem) for handle in stored]
        listing = jobs.listing(tallies, (handle.receipt for handle in stored))
        planner.contribute(MostRemoved(str(self.describe()), self.piece, listing), [listing])
        return parts


def require_at_least(key: str, value: int, least: int) -> None:
    if not least <= value < 1 << 31:
        raise ValueError(f"`{key}` is {value}. It should be at least {least}, and below 2 billion")


def _index_files(step: RepeatStep, stem: str) -> dict[str, str]:
    return {suffix: f"{stem}.{suffix}" for suffix in step.suffixes}


def _tally_file(stem: str) -> str:
    return f"{stem}.removed"


@dataclass(frozen=True)
class _WriteIndex(Sink):
    step: RepeatStep

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.engine.cuts import texts_of

        files = _index_files(self.step, stem)
        with ExitStack() as stack:
            drafts = {suffix: stack.enter_context(job.draft(file)) for suffix, file in files.items()}
            self.step.index(map(texts_of, flows[0].blocks()), drafts)
        return Written(list(files.values()))


@dataclass(frozen=True)
class _Match(Work):
    step: RepeatStep
    indexes: str
    """A listing of the files of each part's index."""
    bucket: int
    buckets: int

    def run(self, job: JobContext) -> None:
        with job.draft(job.file()) as draft:
            keys = [job.path(files["keys"]) for files in job.load(self.indexes)]
            self.step.match(keys, self.bucket, self.buckets, draft)


@dataclass(frozen=True)
class _CutAndStore(Sink):
    step: RepeatStep
    indexes: str
    matches: str
    """A listing of the files of the jobs that have matched the keys."""
    part: int
    """The part's place in the listing of indexes."""
    stages: list[Stage]
    """They come after the cut, and keep the text from being stored twice."""

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.steps.repeats import tally
        from shardsmith.steps.repeats.cutting import CutRepeats

        indexes = job.load(self.indexes)

        def index_of(part: int) -> Index:
            return {suffix: job.path(file) for suffix, file in indexes[part].items()}

        find = self.step.finder(self.part, index_of, list(map(job.path, job.load(self.matches))))
        with job.draft(_tally_file(stem)) as draft, tally.writer(draft) as count:
            flow = flows[0].then(CutRepeats(find, count, self.step.name))
            written = CacheBlocks().write([reduce(Flow.then, self.stages, flow)], stem, job)
        return replace(written, files=[*written.files, _tally_file(stem)])
