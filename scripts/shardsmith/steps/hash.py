"""Hashes the documents or records of one part, for `dedup` and `validation`."""

from shardsmith.mixing import dedup
from shardsmith.steps.context import Context
from shardsmith.steps.parts import PartReader
from shardsmith.store import schemas


def run(job: Context) -> None:
    schema = job.spec["schema"] and schemas.from_json(job.spec["schema"])
    with job.draft() as hashes, job.draft("traits") as traits:
        dedup.hash_part(PartReader(job, job.spec["part"], schema).blocks(), schema is None, hashes, traits)
