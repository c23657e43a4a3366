"""The jobs that find exact copies, for `dedup` and the hold-out. Cheap to import."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.engine.evidence import EXAMPLES, Evidence, Example
from shardsmith.engine.jobs import Jobs, TaskHandle
from shardsmith.engine.parts import Part
from shardsmith.engine.specs import Work
from shardsmith.engine.tasks import Flow, Sink, Written, blocks_file
from shardsmith.engine.verdicts import Pass, Verdicts
from shardsmith.steps.dedup import DEDUP, HASH

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shardsmith.engine.context import Context
    from shardsmith.engine.drops import Entries
    from shardsmith.engine.job_context import JobContext


PARTS_PER_JOB = 16


@dataclass(frozen=True)
class HashRecords(Sink):
    """Writes the sorted hashes of a part's records, and their `exact.MARKS`, for `dedup` and the hold-out."""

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
    """If set, only the copies of the records of so many first parts are looked for, and only in the other parts."""

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.dedup import exact

        with job.draft(job.file()) as draft:
            paths = list(map(job.path, job.load(self.hashes)))
            exact.find_copies(paths, self.bucket, self.buckets, draft, self.protected)


@dataclass(frozen=True)
class _HashedPart(Pass):
    marks_file: str
    copies_listing: str
    """Lists the files of the dedup jobs."""
    part: int
    """The part's number among all that were hashed."""

    def _firsts_and_copies(self, context: Context) -> tuple[NDArray[np.uint32], Entries]:
        """Return for each origin its first copy in its run; and which of those firsts are copies themselves."""
        import numpy as np

        from shardsmith.steps.dedup.exact import copies_in

        files = json.loads((context.cache / self.copies_listing).read_bytes())
        copies = copies_in([context.cache / file for file in files], self.part)
        return np.load(context.cache / self.marks_file)["first"], copies


@dataclass(frozen=True)
class Duplicates(_HashedPart):
    keeps_repeats: bool = False
    """Whether a record that repeats an earlier one stays if that one does, as it does without `dedup`."""
    reason: str = "duplicate"

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        firsts, copies = self._firsts_and_copies(context)
        stays = np.ones(len(firsts), np.bool_)
        stays[copies["record"]] = False
        stays = stays[firsts] if self.keeps_repeats else stays & (firsts == np.arange(len(firsts)))
        return Verdicts(stays.view(np.uint8), self.reason)


@dataclass(frozen=True)
class SeenCopies(_HashedPart):
    """Drops the copies of the documents that count as seen, and says which each has matched."""

    ids_listing: str
    """Lists the `part_id` of all parts that were hashed."""
    reason: str

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        firsts, copies = self._firsts_and_copies(context)
        ids = json.loads((context.cache / self.ids_listing).read_bytes())
        is_seen = np.isin(firsts, copies["record"])
        matches = copies[copies["record"].searchsorted(firsts[is_seen])]
        matches["record"] = np.flatnonzero(is_seen)
        matches["other_part"] = np.array(ids, np.uint64)[matches["other_part"]]
        examples = [Example(*match) for match in matches[:EXAMPLES].tolist()]
        evidence = Evidence(examples, ids[self.part], [example.origin for example in examples])
        return Verdicts((~is_seen).view(np.uint8), self.reason, matches, evidence)


def part_id(part: Part) -> int:
    """Return the number by which matches name a part. It is the same in every step of the run."""
    return int(serial.fingerprint(part.split, part.identity)[:15], 16)


def hashed(jobs: Jobs, texts: Sequence[Part]) -> list[TaskHandle]:
    return jobs.add_tasks(HASH, [part.into(HashRecords()) for part in texts])


def copies(
    jobs: Jobs, texts: Sequence[Part], protected: int | None = None, reason: str = "duplicate"
) -> list[tuple[Duplicates, list[str]]]:
    """Return for each part the pass that drops its copies of earlier records, and the files that it waits for."""
    handles, listing = _searched(jobs, texts, protected)
    return [
        (Duplicates(HashRecords.marks_file(stem), listing, number, protected is not None, reason), [receipt, listing])
        for number, (stem, receipt) in enumerate(handles)
    ]


def without_seen(
    jobs: Jobs, parts: Sequence[Part], texts: Sequence[Part], seen: Sequence[Part], reason: str
) -> list[Part]:
    """Add to each part the pass that drops its copies of the records of `seen`. `texts` has each with its text."""
    handles, listing = _searched(jobs, [*seen, *texts], len(seen))
    ids = jobs.listing(list(map(part_id, [*seen, *parts])))
    return [
        part.with_pending(
            SeenCopies(HashRecords.marks_file(stem), listing, number, ids, reason), [receipt, listing, ids]
        )
        for number, (part, (stem, receipt)) in enumerate(zip(parts, handles[len(seen) :], strict=True), len(seen))
    ]


def _searched(jobs: Jobs, texts: Sequence[Part], protected: int | None) -> tuple[list[TaskHandle], str]:
    """Add the jobs. Return the tasks that hash the parts, and a listing of the files with the copies."""
    handles, weight = hashed(jobs, texts), sum(part.weight for part in texts)
    hashes = jobs.listing([blocks_file(handle.stem) for handle in handles], (handle.receipt for handle in handles))
    count = ceil(len(handles) / PARTS_PER_JOB)
    buckets = (FindCopies(hashes, number, count, protected) for number in range(count))
    found = [jobs.add(DEDUP, bucket, [hashes], weight=weight // count).file() for bucket in buckets]
    return handles, jobs.listing(found, found)
