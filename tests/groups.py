"""Checks the submissions that a plan would have on a cluster. It needs no SLURM."""

import random
from graphlib import CycleError, TopologicalSorter

from shardsmith.orchestration import grouping, sizing


def submissions(jobs, minutes=sizing.GROUP_MINUTES, done=frozenset()):
    """Lists of jobs. `done` has the ids of those that an earlier run has finished."""
    phases = grouping.phases(list(jobs))
    return [group for phase in phases for group in grouping.submissions(phase, minutes, lambda job: job.id in done)]


def assert_can_finish(jobs, groups):
    """A group starts when all that it needs from outside is made. Every other job is a group by itself."""
    grouped = [job.id for group in groups for job in group]
    assert sorted(grouped) == sorted(job.id for job in jobs if sizing.is_submitted(job))
    names = {job.id: f"{job.rule} {job.id}" for job in jobs}
    for group in groups:
        names |= {job.id: f"{'+'.join(dict.fromkeys(job.rule for job in group))} {group[0].id}" for job in group}
    order = TopologicalSorter()
    for job in jobs:
        needed = {names[name.split("/")[1].split(".")[0]] for name in job.inputs}
        order.add(names[job.id], *needed - {names[job.id]})
    try:
        order.prepare()
    except CycleError as error:
        raise AssertionError(f"A submission waits for itself: {' -> '.join(error.args[1])}") from None


def assert_no_cycle(plan):
    """For a completed plan: with small and large submissions, from the start and with some of the jobs done."""
    jobs, chance = list(plan.jobs.by_id.values()), random.Random(0)
    for share in 0, 0.5, 0.9:
        done = {job.id for job in jobs if chance.random() < share}
        for minutes in 1, 5, sizing.GROUP_MINUTES, 10**9:
            assert_can_finish(jobs, submissions(jobs, minutes, done))
