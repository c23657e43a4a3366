"""Hashes the documents or records of one part, for `dedup` and `validation`."""

from shardsmith.core import schemas
from shardsmith.corpus import dedup
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.parts import PartReader


def run(job: Context) -> None:
    schema = job.spec["schema"] and schemas.from_json(job.spec["schema"])
    with job.draft() as hashes, job.draft("traits") as traits:
        dedup.hash_part(PartReader(job, job.spec["part"], schema).blocks(), schema is None, hashes, traits)
