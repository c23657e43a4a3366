"""Finds the copies among the documents of all parts whose hashes fall into one bucket."""

from shardsmith.corpus import dedup
from shardsmith.pipeline import specs
from shardsmith.pipeline.context import JobContext


def run(job: JobContext, spec: specs.FindCopies) -> None:
    with job.draft(job.file()) as draft:
        dedup.find_copies(list(map(job.path, job.load(spec.hashes))), spec.bucket, spec.buckets, draft, spec.protected)
