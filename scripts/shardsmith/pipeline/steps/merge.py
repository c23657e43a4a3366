"""Adds up the word counts of all parts."""

from shardsmith.pipeline.steps.context import Context
from shardsmith.tokenizers import training


def run(job: Context) -> None:
    with job.draft() as draft:
        training.merge(list(map(job.path, job.spec["counts"])), training.Recipe(**job.spec["recipe"]), draft)
