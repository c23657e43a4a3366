"""Reads an archive through without writing it, because its parts are cut by its size."""

from shardsmith import sources
from shardsmith.pipeline import specs
from shardsmith.pipeline.context import JobContext
from shardsmith.sources.base import pinned
from shardsmith.sources.stores import require_unchanged


def run(job: JobContext, spec: specs.Unpack) -> None:
    found = sources.measure(pinned(spec.file), spec.reading)
    require_unchanged([spec.file])
    job.save(job.file(), found if isinstance(found, int) else {"size": found[-1][1], "ranges": found})
