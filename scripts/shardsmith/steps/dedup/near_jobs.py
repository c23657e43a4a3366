"""The jobs that find the near-copies among all signatures. Cheap to import."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from shardsmith.core import serial
from shardsmith.engine.evidence import Evidence
from shardsmith.engine.jobs import Jobs
from shardsmith.engine.parts import Part
from shardsmith.engine.specs import Work
from shardsmith.engine.tasks import Flow, Sink, Written, blocks_file
from shardsmith.engine.verdicts import Pass, Verdicts
from shardsmith.steps.dedup import MINHASH, NEAR_CLUSTER, NEAR_COMPARE, NEAR_MATCH
from shardsmith.steps.dedup.bands import rows_for
from shardsmith.steps.dedup.exact_jobs import PARTS_PER_JOB, part_id

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext
    from shardsmith.steps.dedup.signatures import Signatures


_FEW_JOBS = 8
"""A small corpus has a job for every two parts, up to this many, so that it uses several cores too."""


@dataclass(frozen=True)
class SignRecords(Sink):
    """Writes a part's MinHash signatures, and the keys of their bands as its `blocks_file`."""

    field: str | None
    """Without a tokenizer, the column to compare if the records have it."""
    rows: int
    """The hashes in a band."""

    @staticmethod
    def signatures_file(stem: str) -> str:
        return f"{stem}.signatures"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.steps.dedup.signatures import sign_part

        (flow,), files = flows, [self.signatures_file(stem), blocks_file(stem)]
        with job.draft(files[0]) as signatures, job.draft(files[1]) as keys:
            sign_part(flow.blocks(), self.field, self.rows, signatures, keys)
        return Written(files)


def _signatures(job: JobContext, signed: str) -> Signatures:
    from shardsmith.steps.dedup.signatures import Signatures

    return Signatures([job.path(SignRecords.signatures_file(stem)) for stem in job.load(signed)])


@dataclass(frozen=True)
class Match(Work):
    signed: str
    """A listing of the stems of the `SignRecords` tasks, in record order."""
    share: int
    shares: int

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.dedup import near

        keys = [job.path(blocks_file(stem)) for stem in job.load(self.signed)]
        with job.draft(job.file()) as draft:
            near.match(_signatures(job, self.signed), keys, self.share, self.shares, draft)


@dataclass(frozen=True)
class Compare(Work):
    signed: str
    candidates: str
    """A listing of the files of the `Match` jobs."""
    first_part: int
    passes: list[list[Pass]]
    """For each of its parts, the other passes that drop records. A record that they drop takes no part."""
    threshold: float
    seen: int
    """How many of all parts count as seen. They come first."""

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.dedup import near

        signatures, candidates = _signatures(job, self.signed), list(map(job.path, job.load(self.candidates)))
        with job.draft(job.file()) as draft:
            near.compare(signatures, candidates, self._eligible(job, signatures), self.threshold, self.seen, draft)

    def _eligible(self, job: JobContext, signatures: Signatures) -> Iterator[tuple[int, NDArray[np.bool_]]]:
        import numpy as np

        from shardsmith.engine.context import Context

        context = Context(job.output, job.cache.root, job.id, job.say)
        for part, passes in enumerate(self.passes, self.first_part):
            is_eligible = np.ones(signatures.starts[part + 1] - signatures.starts[part], np.bool_)
            for earlier in passes:
                uses = earlier.verdicts(context).uses[: len(is_eligible)]
                is_eligible[: len(uses)] &= uses > 0
            yield part, is_eligible


@dataclass(frozen=True)
class Cluster(Work):
    signed: str
    pairs: str
    """A listing of the files of the `Compare` jobs, in record order."""
    threshold: float
    seen: int

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.dedup import near

        pairs = list(map(job.path, job.load(self.pairs)))
        with job.draft(job.file()) as draft:
            examples = near.cluster(_signatures(job, self.signed), pairs, self.threshold, self.seen, draft)
            job.save(job.file("examples"), examples)


@dataclass(frozen=True)
class NearDuplicates(Pass):
    drops_file: str
    examples_file: str
    ids_listing: str
    """Lists the `part_id` of all parts that have signatures."""
    part: int
    """The part's number among those."""
    others: tuple[int, int]
    """The start and the stop of the numbers of the parts whose near-copies it drops."""
    reason: str

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        from shardsmith.steps.dedup import near

        ids, (start, stop) = json.loads((context.cache / self.ids_listing).read_bytes()), self.others
        drops = near.drops_in(context.cache / self.drops_file, self.part)
        drops = drops[(drops["other_part"] >= start) & (drops["other_part"] < stop)]
        drops["other_part"] = np.array(ids, np.uint64)[drops["other_part"]]
        found = serial.loads((context.cache / self.examples_file).read_bytes())
        found = [(part, example) for part, example in found if start <= example.other_part < stop]
        dropped = [replace(example, other_part=ids[example.other_part]) for part, example in found if part == self.part]
        kept = [example.other_origin for _, example in found if example.other_part == self.part]
        evidence = Evidence(dropped, ids[self.part], [example.origin for example in dropped] + kept)
        return Verdicts(Verdicts.of(self.reason, drops["record"]).uses, self.reason, drops, evidence)


class Compared(NamedTuple):
    part: Part
    """The records with their text."""
    field: str | None
    """The column to compare if they have none."""


class Reasons(NamedTuple):
    seen: str
    copy: str | None
    """None if the parts' own near-copies are left for another search."""


def without_near_copies(
    jobs: Jobs,
    parts: Sequence[Part],
    texts: Sequence[Compared],
    seen: Sequence[Compared],
    threshold: float,
    reasons: Reasons,
) -> list[Part]:
    """Add the passes to each part. `texts` has each with its text, and `seen` the parts that count as earlier.

    What a pending verdict drops is not kept in place of a copy.
    """
    requests = [part.into(SignRecords(field, rows_for(threshold))) for part, field in (*seen, *texts)]
    handles, every = jobs.add_tasks(MINHASH, requests), [*(compared.part for compared in seen), *parts]
    signed = jobs.listing([handle.stem for handle in handles], (handle.receipt for handle in handles))
    weight = sum(part.weight for part in every)
    count = max(ceil(len(every) / PARTS_PER_JOB), min(ceil(len(every) / 2), _FEW_JOBS))
    shares = (Match(signed, share, count) for share in range(count))
    found = [jobs.add(NEAR_MATCH, share, [signed], weight=weight // count).file() for share in shares]
    candidates, pairs = jobs.listing(found, found), []
    for share in range(count):
        start, stop = len(every) * share // count, len(every) * (share + 1) // count
        passes = [list(part.pending) for part in every[start:stop]]
        spec = Compare(signed, candidates, start, passes, threshold, len(seen))
        inputs = [name for part in every[start:stop] for name in part.pending_inputs]
        pairs.append(jobs.add(NEAR_COMPARE, spec, [candidates, *inputs], weight=weight // count).file())
    listed = jobs.listing(pairs, pairs)
    cluster = jobs.add(NEAR_CLUSTER, Cluster(signed, listed, threshold, len(seen)), [listed], weight=weight)
    files = cluster.file(), cluster.file("examples"), jobs.listing(list(map(part_id, every)))
    for reason, (start, stop) in zip(reasons, [(0, len(seen)), (len(seen), len(every))], strict=True):
        if reason and start < stop:
            parts = [
                part.with_pending(NearDuplicates(*files, number, (start, stop), reason), files)
                for number, part in enumerate(parts, len(seen))
            ]
    return list(parts)
