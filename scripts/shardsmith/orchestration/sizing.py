"""How much memory and time a job asks for."""

from math import ceil, sqrt
from typing import NamedTuple

from shardsmith.pipeline.plan.jobs import Job

MB = 1_000_000
GROUP_MINUTES = 90
"""The time limits of a submission's jobs add up to this. They allow for the slowest engine, so it ends much sooner."""
START_MINUTES = 5
"""For Python to start on a busy network file system."""

_BASE_MB = 1000
"""A job's libraries and the two Snakemake processes above it."""
_SLOWEST = {
    "scan": 10,
    "split": 10,
    "transform": 0.5,
    "filtering": 2.2,
    "count": 2.2,
    "merge": 100,
    "encode": 2.2,
    "test_items": 1,
    "screen": 10,
    "hash": 10,
    "dedup": 50,
    "survivors": 15,
    "minhash": 10,
    "near_match": 50,
    "near_compare": 20,
    "near_cluster": 200,
    "tally": 15,
    "mix": 1000,
    "layout": 2.2,
    "shuffle": 10,
    "pack": 15,
}
"""MB of input per second."""
_NEVER_SUBMITTED = ("listing", "download", "tokenizer", "index")
_TRIVIAL_SECONDS, _TRIVIAL_MB = 30, 2500
"""Work within these is done before a submission would have been started and noticed. The rates above are cautious."""
_START_SECONDS = 1


class Size(NamedTuple):
    mem_mb: int
    minutes: int


LOCAL = Size(_BASE_MB, 1 + START_MINUTES)
"""For the rules with one job, which run beside the controller."""


def size_of(job: Job, shard_size: int) -> Size:
    """For the work alone, without the start of a submission."""
    weight = job.weight / MB
    if job.step in ("merge", "train"):  # distinct words grow about as the root of the text
        memory = min(2000 + 30 * sqrt(weight), 64_000)
    else:
        at_once = weight / job.task_count  # a job takes its tasks in turn
        memory = _BASE_MB + (0 if job.step in ("scan", "split") else 6 * min(at_once, 4 * shard_size / MB))
    return Size(ceil(memory), minutes_of(job))


def minutes_of(job: Job) -> int:
    return max(1, ceil(_seconds_of(job) / 60))


def _seconds_of(job: Job) -> float:
    weight = job.weight / MB
    return 1800 + 15 * sqrt(weight) if job.step == "train" else weight / _SLOWEST.get(job.step, 1)


def is_submitted(job: Job) -> bool:
    """The others are trivial, or need the network, and always run beside the controller."""
    return job.step not in _NEVER_SUBMITTED


def are_trivial(jobs: list[Job], shard_size: int) -> bool:
    """Whether a login node can bear all these jobs. What a user's code will take is not known."""
    return sum(_START_SECONDS + _seconds_of(job) for job in jobs) <= _TRIVIAL_SECONDS and not any(
        runs_users_code(job) or size_of(job, shard_size).mem_mb > _TRIVIAL_MB for job in jobs
    )


def runs_users_code(job: Job) -> bool:
    return job.step == "transform"
