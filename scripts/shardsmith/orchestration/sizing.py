"""How much memory and time a job asks for, and which jobs share a submission."""

from collections.abc import Callable, Iterable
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
    "shuffle": 10,
    "pack": 15,
}
"""MB of input per second."""
_SUBMITTED = {*_SLOWEST, "train"}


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
    minutes = 30 + sqrt(weight) / 4 if job.step == "train" else weight / _SLOWEST.get(job.step, 1) / 60
    return Size(ceil(memory), max(1, ceil(minutes)))


def is_submitted(job: Job) -> bool:
    """The others are trivial, or need the network, and run beside the controller."""
    return job.step in _SUBMITTED


def submissions(
    jobs: Iterable[Job], shard_size: int, minutes: int, is_done: Callable[[Job], bool]
) -> Iterable[list[Job]]:
    """Chains of one kind, until their limits add up to `minutes`. A chain's place depends on no chance."""
    kinds: dict[tuple[str, bool], list[list[Job]]] = {}
    for chain in _chains(jobs):
        kinds.setdefault((chain[0].step, all(map(is_done, chain))), []).append(chain)
    for chains in kinds.values():
        held: list[Job] = []
        total = 0
        for chain in chains:
            needed = sum(size_of(job, shard_size).minutes for job in chain)
            if held and total + needed > minutes:
                yield held
                held, total = [], 0
            held += chain
            total += needed
        yield held


def _chains(jobs: Iterable[Job]) -> list[list[Job]]:
    """A part is shuffled or packed where it was encoded. Any other job is a chain by itself.

    No chain waits for one of its own kind, so no submission can come to wait for itself.
    """
    chains: list[list[Job]] = []
    by_tokens: dict[str, list[Job]] = {}
    for job in filter(is_submitted, jobs):
        encoded = [by_tokens[name] for name in job.inputs if name in by_tokens]
        if len(encoded) == 1:
            encoded[0].append(job)
        else:
            chains.append([job])
            if job.step == "encode":
                by_tokens[job.file()] = chains[-1]
    return chains
