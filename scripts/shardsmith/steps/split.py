"""Unpacks a big archive once, so that its parts can be sought."""

from shardsmith import sources
from shardsmith.steps.context import Context
from shardsmith.steps.parts import require_unchanged


def run(job: Context) -> None:
    file = job.spec["file"]
    with job.draft() as draft:
        sources.unpack(file[0], draft, sources.Reading(**job.spec["reading"]))
        require_unchanged([file])
        job.save(draft.stat().st_size, "size")  # not one of the rule's outputs, so it outlasts the copy
