"""The jobs that find exact copies, for `dedup` and the hold-out. Cheap to import."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

from shardsmith.engine.jobs import Jobs, TaskHandle
from shardsmith.engine.parts import Part
from shardsmith.engine.specs import Work
from shardsmith.engine.tasks import Flow, Sink, Written, blocks_file
from shardsmith.engine.verdicts import Pass, Verdicts
from shardsmith.steps.dedup import DEDUP, HASH

if TYPE_CHECKING:
    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext


PARTS_PER_JOB = 16


@dataclass(frozen=True)
class HashRecords(Sink):
    """For `dedup` and `validation`."""

    @staticmethod
    def marks_file(stem: str) -> str:
        return f"{stem}.npy"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.steps.dedup import exact

        (flow,), files = flows, [blocks_file(stem), self.marks_file(stem)]
        with job.draft(files[0]) as hashes, job.draft(files[1]) as marks:
            exact.hash_part(flow.blocks(), hashes, marks)
        return Written(files)


@dataclass(frozen=True)
class FindCopies(Work):
    """Finds the copies among the documents of all parts whose hashes fall into one bucket."""

    hashes: str
    """A listing of the parts' files of hashes."""
    bucket: int
    buckets: int
    protected: int | None
    """Without `dedup`: the number of held-out parts, which come first. Only their copies in train are looked for."""

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.dedup import exact

        with job.draft(job.file()) as draft:
            paths = list(map(job.path, job.load(self.hashes)))
            exact.find_copies(paths, self.bucket, self.buckets, draft, self.protected)


@dataclass(frozen=True)
class Duplicates(Pass):
    marks_file: str
    copies_listing: str
    """Lists the files of the dedup jobs."""
    part: int
    """The part's number among all that were hashed."""
    keeps_repeats: bool = False
    """Whether a record that repeats an earlier one stays if that one does, as it does without `dedup`."""

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        from shardsmith.steps.dedup.exact import copies_in

        firsts = np.load(context.cache / self.marks_file)["first"]
        files = json.loads((context.cache / self.copies_listing).read_bytes())
        stays = np.ones(len(firsts), np.bool_)
        stays[copies_in([context.cache / file for file in files], self.part)] = False
        stays = stays[firsts] if self.keeps_repeats else stays & (firsts == np.arange(len(firsts)))
        return Verdicts(stays.view(np.uint8), "duplicate")


def hashed(jobs: Jobs, texts: Sequence[Part]) -> list[TaskHandle]:
    return jobs.add_tasks(HASH, [part.into(HashRecords()) for part in texts])


def copies(jobs: Jobs, texts: Sequence[Part], protected: int | None = None) -> list[tuple[Duplicates, list[str]]]:
    """Return for each part the pass that drops its copies of earlier records, and the files that it waits for."""
    handles, weight = hashed(jobs, texts), sum(part.weight for part in texts)
    hashes = jobs.listing([blocks_file(own.stem) for own in handles], (own.receipt for own in handles))
    count = ceil(len(handles) / PARTS_PER_JOB)
    buckets = (FindCopies(hashes, number, count, protected) for number in range(count))
    found = [jobs.add(DEDUP, bucket, [hashes], weight=weight // count).file() for bucket in buckets]
    listing = jobs.listing(found, found)
    return [
        (Duplicates(HashRecords.marks_file(stem), listing, number, protected is not None), [receipt, listing])
        for number, (stem, receipt) in enumerate(handles)
    ]
