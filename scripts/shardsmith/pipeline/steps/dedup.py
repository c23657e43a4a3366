"""Finds the copies among the documents of all parts whose hashes fall into one bucket."""

from shardsmith.corpus import dedup
from shardsmith.pipeline.steps.context import Context


def run(job: Context) -> None:
    bucket, buckets = job.spec["bucket"]
    with job.draft() as draft:
        dedup.find_copies(list(map(job.path, job.load(job.spec["hashes"]))), bucket, buckets, draft)
