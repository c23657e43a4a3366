"""From parts to pipelines of finished records. This is where it is decided which results are cached."""

from dataclasses import dataclass, field, replace
from math import ceil

from shardsmith.core.files import fingerprint
from shardsmith.corpus.passes import Duplicates, HoldOut
from shardsmith.pipeline import specs
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.loaders import ReadCached, ReadPart, ReadShuffled
from shardsmith.pipeline.plan.jobs import Job, Jobs
from shardsmith.pipeline.plan.parts import Part
from shardsmith.pipeline.plan.preparation import Preparation
from shardsmith.pipeline.sinks import CacheBlocks, HashRecords, Scatter
from shardsmith.pipeline.tasks import Pipeline, Sink, Task, blocks_file, result_file
from shardsmith.stages.base import Stage
from shardsmith.stages.select import Pass, Select

PARTS_PER_DEDUP_JOB = 16
_LONGEST_FILE_LIST = 8
"""A bundle of more files than this names them in a listing."""


@dataclass(frozen=True)
class Planned:
    """A pipeline, with what the planner needs to make a job of it."""

    pipeline: Pipeline
    inputs: list[str]
    """The outputs of other jobs that it waits for."""
    split: str
    source: str | None
    """None where sources are mixed."""
    name: str
    """Starts the names of its shards."""
    identity: str
    weight: int
    share: float = 1
    """Of a part's records."""
    file: str | None = None
    """The input file that it reads a range of, if it reads the input itself."""
    label: str = "all"
    """Names its input file, for people."""

    def then(self, *stages: Stage, inputs: list[str] | None = None) -> "Planned":
        return replace(self, pipeline=self.pipeline.then(*stages), inputs=self.inputs + (inputs or []))

    def job(self, jobs: Jobs, step: str, sink: Sink) -> Job:
        task = Task([self.pipeline], sink)
        return jobs.add_tasks(step, [task], self.inputs, self.weight, [self.label, self.split])

    def cached(self, jobs: Jobs, step: str) -> "Planned":
        """The same records, from a job that runs the pipeline once for all that need them."""
        job = self.job(jobs, step, CacheBlocks())
        return replace(self, pipeline=Pipeline(ReadCached(job.stems[0])), inputs=[job.file()], file=None)


def prepared(jobs: Jobs, part: Part, preparation: Preparation) -> Planned:
    """A part's records as `where` and `transform` leave them, with their texts."""
    origin = part.origin
    files = part.stamps if len(part.stamps) <= _LONGEST_FILE_LIST else jobs.listing(part.stamps)
    spec = specs.Part(files, part.span, part.unpacked, origin.reading, preparation.schema, origin.limit)
    planned = Planned(
        Pipeline(ReadPart(spec), preparation.first),
        [name for name in (files, part.unpacked) if isinstance(name, str)],
        origin.split,
        origin.source,
        part.stem,
        part.identity,
        part.weight,
        file=part.files[0].path if part.span else None,
        label=part.label,
    )
    return (planned.cached(jobs, "transform") if origin.transform else planned).then(*preparation.rest)


@dataclass
class Selection:
    """The passes over the corpus that concern one part."""

    marks_file: str | None = None
    later: list[Pass] = field(default_factory=list)
    """Those that apply on both sides of the hold-out."""
    inputs: list[str] = field(default_factory=list)

    def sides(self, planned: Planned, validation: float) -> list[Planned]:
        """What stays in the part's split and, with `validation`, what is held out of it."""
        if not (self.marks_file and validation and planned.split == "train"):
            return [planned.then(Select(self.later), inputs=self.inputs) if self.later else planned]
        stays, leaves = (
            planned.then(Select([HoldOut(self.marks_file, validation, side), *self.later], side), inputs=self.inputs)
            for side in (False, True)
        )
        return [
            replace(stays, weight=round(planned.weight * (1 - validation))),
            replace(leaves, split="validation", weight=round(planned.weight * validation), share=validation),
        ]


def selections(jobs: Jobs, config: Config, parts: list[Planned]) -> list[Selection]:
    found, hashing = [], []
    for part in parts:
        if config.dedup or (config.validation and part.split == "train"):
            hashing.append(job := part.job(jobs, "hash", HashRecords()))
            found.append(Selection(HashRecords.marks_file(job.stems[0]), inputs=[job.file()]))
        else:
            found.append(Selection())
    if config.dedup:
        copies = _copies(jobs, hashing)
        for number, selection in enumerate(found):
            assert selection.marks_file
            selection.later.append(Duplicates(selection.marks_file, copies, number))
            selection.inputs.append(copies)
    return found


def _copies(jobs: Jobs, hashing: list[Job]) -> str:
    hashes = jobs.listing([blocks_file(job.stems[0]) for job in hashing], (job.file() for job in hashing))
    count = ceil(len(hashing) / PARTS_PER_DEDUP_JOB)
    weight = sum(job.weight for job in hashing) // count
    found = [
        jobs.add("dedup", specs.FindCopies(hashes, n, count), [hashes], weight=weight).file() for n in range(count)
    ]
    return jobs.listing(found, found)


def shuffled(jobs: Jobs, given: list[Planned], seed: int) -> tuple[list[Planned], list[specs.Share]]:
    """Each record gets a random key, and a new pipeline takes one range of the keys from all of a split's parts.

    The shares are those of the given pipelines, which have the counts but will have no shards.
    """
    mixed, shares = [], list[specs.Share]()
    for split, own in by_split(given).items():
        scattering = [one.job(jobs, "shuffle", Scatter(int(fingerprint(seed, split, one.identity), 16))) for one in own]
        stems = [job.stems[0] for job in scattering]
        shares += (specs.Share(split, one.source, result_file(stem)) for one, stem in zip(own, stems, strict=True))
        listing = jobs.listing(list(map(blocks_file, stems)), (job.file() for job in scattering))
        source = own[0].source if len({one.source for one in own}) == 1 else None
        count = ceil(sum(one.share for one in own))
        weight = sum(one.weight for one in own) // count
        for number in range(count):
            pipeline, name = Pipeline(ReadShuffled(listing, number, count)), f"shuffled-{number:05d}"
            mixed.append(Planned(pipeline, [listing], split, source, name, split, weight, label=name))
    return mixed, shares


def by_split(given: list[Planned]) -> dict[str, list[Planned]]:
    groups: dict[str, list[Planned]] = {}
    for planned in given:
        groups.setdefault(planned.split, []).append(planned)
    return groups
