"""Starts the trail of a part that has been read."""

from shardsmith.files import fingerprint
from shardsmith.plan.jobs import Spec
from shardsmith.report import trails
from shardsmith.steps.context import Context
from shardsmith.steps.parts import PartReader


def trail_of(job: Context, part: Spec, reader: PartReader) -> trails.Trail:
    """`reading` is the same in each job that reads the part."""
    return {"reading": fingerprint(part), "part": job.keep("origins", trails.encode_part(reader.origins()), part)}
