"""The start of every run: the parts of the input, as pipelines that read them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from shardsmith.engine.checksums import Checksums, record_file
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.jobs import Job, Jobs
from shardsmith.engine.loaders import ReadPart, ReadShard
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.specs import PartSpec
from shardsmith.engine.step import Planner
from shardsmith.engine.tasks import Pipeline
from shardsmith.sources.joined import as_listing
from shardsmith.sources.listing.discover import joined_stamps
from shardsmith.steps.read import SCAN, SPLIT
from shardsmith.steps.read.joining import refuse_bad_records
from shardsmith.steps.read.parts import Archive, InputPart, divide, heavy_streams
from shardsmith.steps.read.publishing import InputFiles
from shardsmith.steps.read.unpacking import Scan, Unpack

_LONGEST_FILE_LIST = 8
"""A bundle of more files than this names them in a listing."""


class Input:
    """The parts of a large archive are known only once a job has read it through."""

    def __init__(self, jobs: Jobs, sets: Sequence[FileSet], sources: Mapping[str, Records]) -> None:
        self._jobs, self._sources = jobs, sources
        self.sets = [replace(files, reading=sources[files.source].reading) for files in sets]
        strict = (files for files in self.sets if files.reading.on_error != "skip" and not files.limit)
        refuse_bad_records([file for files in strict if files.reading.joined for file in files.files])
        self.parts = [part for files in self.sets for part in divide(files)]
        self.weight = sum(part.weight for part in self.parts)
        self.unpacked_streams = heavy_streams(self.parts)
        measuring = [self._measuring(part) for part in self.parts if isinstance(part, Archive)]
        self.unmeasured = [jobs.cache.path(job.file()) for job in measuring if not self._is_measured(job)]
        """The outputs of the jobs that must run before `read`."""

    def identity(self) -> Any:
        return [[part.stamps, part.span, part.origin.split, *joined_stamps(part.files)] for part in self.parts]

    def read(self, planner: Planner) -> list[Part]:
        listing = self._jobs.listing([[file_set.source, file_set.split, file_set.stamps] for file_set in self.sets])
        classes = {file_set.source: file_set.reading.classes for file_set in self.sets if file_set.reading.classes}
        planner.contribute(InputFiles(listing, classes, any(file_set.limit for file_set in self.sets)), [listing])
        ranges = (piece for part in self.parts for piece in self._ranges(part))
        return [reading(self._jobs, part, self._sources[part.origin.source].read_schema) for part in ranges]

    def _measuring(self, archive: Archive) -> Job:
        rule, work = (SCAN, Scan) if archive.is_streamed(self.weight) else (SPLIT, Unpack)
        spec = work(archive.stamps[0], archive.origin.reading)
        return self._jobs.add(rule, spec, weight=archive.weight, labels=[archive.label])

    def _ranges(self, part: InputPart) -> list[InputPart]:
        if part.stream and part.stream in self.unpacked_streams:
            spec, weight = Unpack(part.stream, part.origin.reading), self.unpacked_streams[part.stream]
            return [replace(part, unpacked=self._jobs.add(SPLIT, spec, weight=weight).file())]
        if not isinstance(part, Archive):
            return [part]
        job, cache = self._measuring(part), self._jobs.cache
        Checksums(cache).require([name := _size_file(job)])
        return part.parts(job.file() if job.rule == SPLIT.name else None, json.loads((cache.root / name).read_text()))

    def _is_measured(self, job: Job) -> bool:
        """A job that was killed may have left the size, but not yet its checksum."""
        return all((self._jobs.cache.root / name).exists() for name in (_size_file(job), record_file(job.file())))


def _size_file(job: Job) -> str:
    return job.file("size" if job.rule == SPLIT.name else "main")


def reading(jobs: Jobs, part: InputPart, schema: str | None) -> Part:
    origin = part.origin
    files = part.stamps if len(part.stamps) <= _LONGEST_FILE_LIST else jobs.listing(part.stamps)
    copied = part.stream if part.unpacked else None
    shares = [file.joined for file in part.files]
    joined = jobs.listing(as_listing(shares)) if any(shares) else None
    spec = PartSpec(
        files, part.span, origin.reading, schema, origin.limit, part.unpacked, part.streamed_size, copied, joined
    )
    return Part(
        Pipeline(
            ReadShard(part.shard_range, list(origin.reading.columns or ()) or None)
            if part.shard_range
            else ReadPart(spec)
        ),
        [name for name in (files, part.unpacked, joined) if isinstance(name, str)],
        origin.split,
        origin.source,
        part.stem,
        part.identity,
        part.weight,
        part.weight,
        stream=part.stream[0] if part.stream and not part.unpacked else None,
        label=part.label,
        is_quick_to_load=part.is_quick_to_read,
    )
