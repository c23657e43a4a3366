"""Unpacks a big archive once, so that its parts can be sought."""

from shardsmith import sources
from shardsmith.pipeline import specs
from shardsmith.pipeline.context import JobContext
from shardsmith.sources.base import pinned
from shardsmith.sources.stores import require_unchanged


def run(job: JobContext, spec: specs.Unpack) -> None:
    file = spec.file
    with job.draft(job.file()) as draft:
        ranges = sources.unpack(pinned(file), draft, spec.reading)
        require_unchanged([file])
        # Not one of the rule's outputs, so it outlasts the copy.
        size = draft.stat().st_size
        job.save(job.file("size"), size if ranges is None else {"size": size, "ranges": ranges})
