"""The jobs that find the near-copies among all signatures. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.engine.evidence import NEAR_DUPLICATE, Evidence
from shardsmith.engine.jobs import Jobs
from shardsmith.engine.parts import Part
from shardsmith.engine.specs import Work
from shardsmith.engine.tasks import Flow, Sink, Written, blocks_file
from shardsmith.engine.verdicts import Pass, Verdicts
from shardsmith.steps.dedup import MINHASH, NEAR_CLUSTER, NEAR_COMPARE, NEAR_MATCH
from shardsmith.steps.dedup.bands import rows_for
from shardsmith.steps.dedup.exact_jobs import PARTS_PER_JOB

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

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.dedup import near

        signatures, candidates = _signatures(job, self.signed), list(map(job.path, job.load(self.candidates)))
        with job.draft(job.file()) as draft:
            near.compare(signatures, candidates, self._eligible(job, signatures), self.threshold, draft)

    def _eligible(self, job: JobContext, signatures: Signatures) -> Iterator[tuple[int, NDArray[np.bool_]]]:
        import numpy as np

        from shardsmith.engine.context import Context

        context = Context(job.output, job.cache.root, job.id, job.say)
        for part, passes in enumerate(self.passes, self.first_part):
            is_eligible = np.ones(signatures.starts[part + 1] - signatures.starts[part], np.bool_)
            for own in passes:
                uses = own.verdicts(context).uses[: len(is_eligible)]
                is_eligible[: len(uses)] &= uses > 0
            yield part, is_eligible


@dataclass(frozen=True)
class Cluster(Work):
    signed: str
    pairs: str
    """A listing of the files of the `Compare` jobs, in record order."""
    threshold: float

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.dedup import near

        pairs = list(map(job.path, job.load(self.pairs)))
        with job.draft(job.file()) as draft:
            job.save(job.file("examples"), near.cluster(_signatures(job, self.signed), pairs, self.threshold, draft))


@dataclass(frozen=True)
class NearDuplicates(Pass):
    drops_file: str
    examples_file: str
    part: int
    """The part's number among all that have signatures."""

    def verdicts(self, context: Context) -> Verdicts:
        from shardsmith.steps.dedup import near

        drops = near.drops_in(context.cache / self.drops_file, self.part)
        examples = serial.loads((context.cache / self.examples_file).read_bytes())
        own = [example for part, example in examples if part == self.part]
        kept = [example.other_origin for _, example in examples if example.other_part == self.part]
        evidence = Evidence(own, self.part, [example.origin for example in own] + kept)
        return Verdicts(
            Verdicts.of(NEAR_DUPLICATE, drops["record"]).uses, NEAR_DUPLICATE, matches=drops, evidence=evidence
        )


def without_near_copies(
    jobs: Jobs, parts: Sequence[Part], texts: Sequence[tuple[Part, str | None]], threshold: float
) -> list[Part]:
    """Add the pass to each part. `texts` has each with its text, and the column to compare if it has none.

    What a pending verdict drops is not kept in place of a copy.
    """
    handles = jobs.add_tasks(MINHASH, [own.into(SignRecords(field, rows_for(threshold))) for own, field in texts])
    signed = jobs.listing([own.stem for own in handles], (own.receipt for own in handles))
    weight = sum(part.weight for part in parts)
    count = max(ceil(len(parts) / PARTS_PER_JOB), min(ceil(len(parts) / 2), _FEW_JOBS))
    shares = (Match(signed, share, count) for share in range(count))
    found = [jobs.add(NEAR_MATCH, share, [signed], weight=weight // count).file() for share in shares]
    candidates, pairs = jobs.listing(found, found), []
    for share in range(count):
        start, stop = len(parts) * share // count, len(parts) * (share + 1) // count
        spec = Compare(signed, candidates, start, [list(part.pending) for part in parts[start:stop]], threshold)
        inputs = [name for part in parts[start:stop] for name in part.pending_inputs]
        pairs.append(jobs.add(NEAR_COMPARE, spec, [candidates, *inputs], weight=weight // count).file())
    listed = jobs.listing(pairs, pairs)
    cluster = jobs.add(NEAR_CLUSTER, Cluster(signed, listed, threshold), [listed], weight=weight)
    files = cluster.file(), cluster.file("examples")
    return [part.with_pending(NearDuplicates(*files, number), files) for number, part in enumerate(parts)]
