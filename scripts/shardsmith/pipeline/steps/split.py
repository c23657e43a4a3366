"""Unpacks a big archive once, so that its parts can be sought."""

from shardsmith import sources
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.parts import require_unchanged
from shardsmith.sources.base import pinned


def run(job: Context) -> None:
    file = job.spec["file"]
    with job.draft() as draft:
        ranges = sources.unpack(pinned(file), draft, sources.Reading(**job.spec["reading"]))
        require_unchanged([file])
        # Not one of the rule's outputs, so it outlasts the copy.
        size = draft.stat().st_size
        job.save(size if ranges is None else {"size": size, "ranges": ranges}, "size")
