"""Starts the trail of a part that has been read."""

from shardsmith.core.files import fingerprint
from shardsmith.pipeline.plan.jobs import Spec
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.parts import PartReader
from shardsmith.report import trails


def trail_of(job: Context, part: Spec, reader: PartReader) -> trails.Trail:
    """`reading` is the same in each job that reads the part."""
    return {"reading": fingerprint(part), "part": job.keep("origins", trails.encode_part(reader.origins()), part)}
