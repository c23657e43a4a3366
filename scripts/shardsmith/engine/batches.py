"""Decides which tasks share a job. A job pays once for starting Python and loading the tokenizer.

No result depends on this, so it may follow the number of cores and what earlier runs have done.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from typing import NamedTuple

JOB_BYTES, JOB_TASKS = 800_000_000, 64
"""About the most that shares a job, so that progress shows and a failure holds up little."""
LONG_JOB_BYTES = 4_000_000_000
"""The same for a local job that starts slowly. Its progress shows task by task, and it has no time limit."""


@dataclass(frozen=True)
class Scheduling:
    """What Snakemake was told about running jobs."""

    slots: int | None = None
    """How many can run at once. None for no bound."""
    keeps_going: bool = False
    cores: int | None = None
    """Of this machine, or of one submission to a cluster."""
    is_local: bool = False


class Load(NamedTuple):
    """A task, as far as grouping cares."""

    id: str
    weight: int
    """The bytes of input that it has yet to work on."""
    stream: str | None = None
    """Consecutive tasks that read one stream stay together."""


def batches(
    loads: list[Load], earlier: Iterable[list[str]], slots: int | None, job_bytes: int = JOB_BYTES
) -> Iterator[list[str]]:
    """The ids of each job's tasks.

    The tasks of an `earlier` job stay together if they are all still wanted, so that no finished job runs again. The
    others are dealt out in order, in even shares, to a number of jobs that keeps all slots busy to the end.
    """
    free = {load.id for load in loads}
    for ids in earlier:
        if free.issuperset(ids):
            free.difference_update(ids)
            yield ids
    rest = (load for load in loads if load.id in free)
    units = [list(unit) for _, unit in groupby(rest, lambda load: load.stream or load.id)]
    weights = [sum(load.weight for load in unit) + 1 for unit in units]
    count = len(units)
    if slots:
        needed = max(sum(weights) / job_bytes, len(units) / JOB_TASKS)
        count = min(count, slots * ceil(needed / slots))
    left, start = sum(weights), 0
    for jobs_left in range(count, 0, -1):
        stop, weight = start + 1, weights[start]
        # A unit joins if most of it fits within this job's share, and each later job can still have one.
        while stop <= len(units) - jobs_left and weight + weights[stop] / 2 <= left / jobs_left:
            stop, weight = stop + 1, weight + weights[stop]
        yield [load.id for unit in units[start:stop] for load in unit]
        left, start = left - weight, stop
