"""The jobs that a part needs before it can be read."""

from dataclasses import asdict
from typing import NamedTuple

from shardsmith.pipeline.plan.jobs import READING_VERSION, Job, Jobs, Spec
from shardsmith.pipeline.plan.parts import Archive, Part

_SHORT_LIST = 8


class Need(NamedTuple):
    """A piece of a job's spec, and the files of the cache that the job then waits for."""

    spec: Spec
    inputs: list[str]


def unpacking(jobs: Jobs, archive: Archive) -> Job:
    spec = {"version": READING_VERSION, "file": archive.stamps[0], "reading": asdict(archive.origin.reading)}
    return jobs.add("split", spec, weight=archive.weight)


def reading(jobs: Jobs, part: Part) -> Need:
    files = part.stamps if len(part.stamps) <= _SHORT_LIST else jobs.listing(part.stamps)
    spec = {
        "version": READING_VERSION,
        "files": files,
        "span": part.span,
        "unpacked": part.unpacked,
        "reading": asdict(part.origin.reading),
    }
    return Need(spec, [name for name in (files, part.unpacked) if isinstance(name, str)])
