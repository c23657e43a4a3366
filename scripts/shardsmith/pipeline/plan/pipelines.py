"""From parts to pipelines of finished records. This is where it is decided which results are cached."""

from dataclasses import dataclass, field, replace
from itertools import compress
from math import ceil

from shardsmith.core.files import fingerprint
from shardsmith.corpus.passes import Duplicates, HoldOut
from shardsmith.pipeline import specs
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.loaders import ReadCached, ReadPart, ReadShard, ReadShuffled
from shardsmith.pipeline.plan.jobs import Done, Jobs, Wanted
from shardsmith.pipeline.plan.parts import Part
from shardsmith.pipeline.plan.preparation import Preparation
from shardsmith.pipeline.sinks import CacheBlocks, HashRecords, Scatter
from shardsmith.pipeline.tasks import Pipeline, Sink, Task, blocks_file, result_file
from shardsmith.sources.splits import is_for_training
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
    """The bytes of input that its job works on."""
    size: int = 0
    """The bytes of its part."""
    share: float = 1
    """Of a part's records."""
    stream: str | None = None
    """Names the archive that it reads, if its parts must be read one after another."""
    label: str | None = None
    """Names its input file, for people."""

    def then(self, *stages: Stage, inputs: list[str] | None = None) -> "Planned":
        return replace(self, pipeline=self.pipeline.then(*stages), inputs=self.inputs + (inputs or []))

    def into(self, sink: Sink, *kind: str) -> Wanted:
        return Wanted(
            Task([self.pipeline], sink), self.inputs, self.weight, self.label, (self.split, *kind), self.stream
        )


def prepared(jobs: Jobs, parts: list[Part], preparations: dict[str, Preparation]) -> list[Planned]:
    """The parts' records as `where`, `transform` and the filters leave them, with their texts."""
    own = [preparations[part.origin.source] for part in parts]
    found = [read(jobs, part, preparation) for part, preparation in zip(parts, own, strict=True)]
    found = cached_where(jobs, "transform", found, [bool(part.origin.transform) for part in parts])
    found = [one.then(*preparation.rest, *preparation.filters) for one, preparation in zip(found, own, strict=True)]
    return cached_where(jobs, "filtering", found, [bool(preparation.filters) for preparation in own])


def cached_where(
    jobs: Jobs, step: str, given: list[Planned], are_costly: list[bool], as_npz: bool = False
) -> list[Planned]:
    """The same records. Those of a costly pipeline come from a task that runs it once for all that need them."""
    done = iter(jobs.add_tasks(step, [one.into(CacheBlocks(as_npz)) for one in compress(given, are_costly)]))

    def from_cache(one: Planned) -> Planned:
        stem, receipt = next(done)
        return replace(one, pipeline=Pipeline(ReadCached(stem)), inputs=[receipt], stream=None)

    return [from_cache(one) if is_costly else one for one, is_costly in zip(given, are_costly, strict=True)]


def read(jobs: Jobs, part: Part, preparation: Preparation) -> Planned:
    origin = part.origin
    files = part.stamps if len(part.stamps) <= _LONGEST_FILE_LIST else jobs.listing(part.stamps)
    copied = part.stream if part.unpacked else None
    spec = specs.Part(
        files, part.span, origin.reading, preparation.schema, origin.limit, part.unpacked, part.streamed_size, copied
    )
    return Planned(
        Pipeline(ReadShard(part.shard_range) if part.shard_range else ReadPart(spec), preparation.first),
        [name for name in (files, part.unpacked) if isinstance(name, str)],
        origin.split,
        origin.source,
        part.stem,
        part.identity,
        part.weight,
        part.weight,
        stream=part.stream[0] if part.stream and not part.unpacked else None,
        label=part.label,
    )


@dataclass
class Selection:
    """The passes over the corpus that concern one part."""

    marks_file: str | None = None
    later: list[Pass] = field(default_factory=list)
    """Those that apply on both sides of the hold-out."""
    inputs: list[str] = field(default_factory=list)

    def applied(self, planned: Planned) -> Planned:
        """Without the hold-out."""
        return planned.then(Select(self.later), inputs=self.inputs) if self.later else planned

    def sides(self, planned: Planned, validation: float) -> list[Planned]:
        """What stays in the part's split and, with `validation`, what is held out of it."""
        if not (self.marks_file and validation and planned.split == "train"):
            return [self.applied(planned)]
        stays, leaves = (
            planned.then(Select([HoldOut(self.marks_file, validation, side), *self.later], side), inputs=self.inputs)
            for side in (False, True)
        )
        return [
            replace(stays, weight=round(planned.weight * (1 - validation))),
            replace(leaves, split="validation", weight=round(planned.weight * validation), share=validation),
        ]


def selections(jobs: Jobs, config: Config, parts: list[Planned]) -> list[Selection]:
    """Plan exact dedup and the hold-out. The held-out parts must come first, so that their copy is the one to stay.

    With `validation` alone, train still loses its copies of the documents that the input itself holds out.
    """
    if not (config.dedup or (config.validation and any(part.split == "train" for part in parts))):
        return [Selection() for _ in parts]
    hashed = jobs.add_tasks("hash", [part.into(HashRecords()) for part in parts])
    found = [Selection(HashRecords.marks_file(stem), inputs=[receipt]) for stem, receipt in hashed]
    protected = None if config.dedup else sum(not is_for_training(part.split) for part in parts)
    if protected != 0:
        copies = _copies(jobs, hashed, protected, sum(part.weight for part in parts))
        for number in range(protected or 0, len(parts)):
            marks = HashRecords.marks_file(hashed[number].stem)
            found[number].later.append(Duplicates(marks, copies, number, keeps_repeats=not config.dedup))
            found[number].inputs.append(copies)
    return found


def _copies(jobs: Jobs, hashed: list[Done], protected: int | None, weight: int) -> str:
    hashes = jobs.listing([blocks_file(own.stem) for own in hashed], (own.receipt for own in hashed))
    count = ceil(len(hashed) / PARTS_PER_DEDUP_JOB)
    buckets = (specs.FindCopies(hashes, number, count, protected) for number in range(count))
    found = [jobs.add("dedup", bucket, [hashes], weight=weight // count).file() for bucket in buckets]
    return jobs.listing(found, found)


def shuffled_shard_count(shares: float, size: float, shard_size: int) -> int:
    """Return a shard for each part's worth of records. Parts that are under a quarter full count by their bytes."""
    return max(1, ceil(shares if 4 * size >= shares * shard_size else size / shard_size))


def shuffled(jobs: Jobs, given: list[Planned], seed: int, shard_size: int) -> tuple[list[Planned], list[specs.Share]]:
    """Each record gets a random key, and a new pipeline takes one range of the keys from all of a split's parts.

    The shares are those of the given pipelines, which have the counts but will have no shards.
    """
    mixed, shares = [], list[specs.Share]()
    for split, own in by_split(given).items():
        wanted = [one.into(Scatter(int(fingerprint(seed, split, one.identity), 16))) for one in own]
        done = jobs.add_tasks("shuffle", wanted)
        shares += (specs.Share(split, one.source, result_file(stem)) for one, (stem, _) in zip(own, done, strict=True))
        listing = jobs.listing([blocks_file(one.stem) for one in done], (one.receipt for one in done))
        source = own[0].source if len({one.source for one in own}) == 1 else None
        size = sum(one.size * one.share for one in own)
        count = shuffled_shard_count(sum(one.share for one in own), size, shard_size)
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
