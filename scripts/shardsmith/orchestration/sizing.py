"""How much memory and time a job asks for."""

from math import ceil
from typing import NamedTuple

from shardsmith.engine.jobs import Job
from shardsmith.engine.rules import RULES

MB = 1_000_000
GROUP_MINUTES = 90
"""The time limits of a submission's jobs add up to this. They allow for the slowest engine, so it ends much sooner."""
START_MINUTES = 5
"""For Python to start on a busy network file system."""

_TRIVIAL_SECONDS, _TRIVIAL_MB = 30, 2500
"""Work within these is done before a submission would have been started and noticed. The rules' speeds are cautious."""
_START_SECONDS = 1


class Size(NamedTuple):
    mem_mb: int
    minutes: int
    threads: int = 1
    gpu: int = 0


LOCAL = Size(1000, 1 + START_MINUTES)
"""For the rules with one job, which run beside the controller."""


def size_of(job: Job, shard_size: int) -> Size:
    """Return what the job's work needs, without the time that a submission takes to start."""
    weight = job.weight / MB
    at_once = min(weight / job.task_count, 4 * shard_size / MB)  # a job takes its tasks in turn
    memory = job.resources.mem_mb or RULES[job.rule].memory(weight, at_once)
    return Size(ceil(memory), minutes_of(job), job.resources.threads, job.resources.gpu)


def minutes_of(job: Job) -> int:
    return max(1, ceil(_seconds_of(job) / 60))


def _seconds_of(job: Job) -> float:
    seconds = RULES[job.rule].seconds
    return seconds(job.weight / MB) if seconds else 0


def is_submitted(job: Job) -> bool:
    """Return whether the job may go to a cluster. The others are trivial, or need the network."""
    return RULES[job.rule].seconds is not None


def are_trivial(jobs: list[Job], shard_size: int) -> bool:
    """Return whether a login node can bear all these jobs. What a user's code will take is not known."""
    return sum(_START_SECONDS + _seconds_of(job) for job in jobs) <= _TRIVIAL_SECONDS and not any(
        stays_apart(job) or size_of(job, shard_size).mem_mb > _TRIVIAL_MB for job in jobs
    )


def stays_apart(job: Job) -> bool:
    """Whether the job is always submitted, and never with another step, since its needs are its own."""
    return RULES[job.rule].runs_users_code or bool(job.resources.declared)
