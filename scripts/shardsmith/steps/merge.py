"""Adds up the word counts of all parts."""

from shardsmith import training
from shardsmith.steps.context import Context


def run(job: Context) -> None:
    with job.draft() as draft:
        training.merge(list(map(job.path, job.spec["counts"])), training.Recipe(**job.spec["recipe"]), draft)
