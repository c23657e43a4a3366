"""Decides which jobs share a cluster submission, from the graph of jobs alone.

Snakemake submits a group when all that its jobs need from outside is there. So no path of jobs may leave a group and
come back to it, also not by way of other groups or of jobs that the controller runs. This makes sure of that:

1. Jobs with the same rule, resources and depth in the graph form a *wave*. Every edge leads to a deeper wave.
2. Waves are merged into a *phase* if they work on the same parts, job by job, and no other phase lies between them.
3. A phase falls into *chains* that have no edges between them, and a submission is some chains of one phase.

Jobs that are done only take edges away, so this holds for whatever is left of a run.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from shardsmith.engine.jobs import Job
from shardsmith.engine.rules import RULES
from shardsmith.engine.specs import RunTasks
from shardsmith.orchestration import sizing

Chain = list[Job]
"""Jobs that work on the same parts, such as those that encode and pack them. Each comes after those that it needs."""


class _Wave(NamedTuple):
    depth: int
    rule: str
    resources: tuple[tuple[str, int], ...]
    """Those that its step has declared. Two sources may each have a step of one rule."""
    follows: frozenset["_Wave"]
    """The waves in which each of its jobs has a partner."""


def submissions(phase: list[Chain], minutes: int, is_done: Callable[[Job], bool]) -> Iterator[list[Job]]:
    """Take chains until their time limits add up to `minutes`. Finished chains stay apart, so submissions are full."""
    by_state: dict[bool, list[Chain]] = {}
    for chain in phase:
        by_state.setdefault(all(map(is_done, chain)), []).append(chain)
    for chains in by_state.values():
        held: list[Job] = []
        total = 0
        for chain in chains:
            needed = sum(map(sizing.minutes_of, chain))
            if held and total + needed > minutes:
                yield held
                held, total = [], 0
            held += chain
            total += needed
        yield held


def phases(jobs: list[Job]) -> list[list[Chain]]:
    """Return the chains of each phase that can be submitted. A job must be given after those that it needs."""
    makers = {job.file(key): job for job in jobs for key in RULES[job.rule].outputs}
    needs = {
        job.id: list({makers[name].id: makers[name] for name in job.inputs if name in makers}.values()) for job in jobs
    }
    partners = _partners(jobs, needs)
    waves: dict[str, _Wave] = {}
    edges: dict[tuple[_Wave, _Wave], None] = {}  # in a fixed order, so that the groups depend on no chance
    for job in jobs:
        earlier = [waves[need.id] for need in needs[job.id]]
        depth = max((wave.depth + 1 for wave in earlier), default=0)
        resources = tuple(job.resources.declared.items())
        waves[job.id] = _Wave(depth, job.rule, resources, frozenset(waves[id] for id in partners[job.id]))
        edges |= dict.fromkeys((wave, waves[job.id]) for wave in earlier)
    phase_of = _merge_waves(waves.values(), list(edges))

    chain_of = {job.id: job.id for job in jobs}

    def root(id: str) -> str:
        while chain_of[id] != id:
            id = chain_of[id]
        return id

    for job in jobs:
        for id in partners[job.id]:
            if phase_of[waves[id]] == phase_of[waves[job.id]]:
                chain_of[root(job.id)] = root(id)
    found: dict[int, dict[str, Chain]] = {}
    for job in filter(sizing.is_submitted, jobs):
        found.setdefault(phase_of[waves[job.id]], {}).setdefault(root(job.id), []).append(job)
    return [list(chains.values()) for chains in found.values()]


def _partners(jobs: list[Job], needs: dict[str, list[Job]]) -> dict[str, list[str]]:
    """Return, for each job, the ids of those that it needs and that work on the same parts.

    Such a job is the only one of its rule that the later job needs, and no other job of the later one's rule, split
    and format needs it. To chain any others would make jobs take turns that could run at once. A user's code stays
    apart, since it may be given resources of its own, such as a GPU.
    """

    def can_chain(job: Job) -> bool:
        return isinstance(job.spec, RunTasks) and not sizing.stays_apart(job)

    def use(job: Job, need: Job) -> tuple[str, ...]:
        return need.id, job.rule, *job.labels[1:]  # the first label is the input file

    uses = Counter(use(job, need) for job in jobs for need in needs[job.id])
    found = {}
    for job in jobs:
        rules = Counter(need.rule for need in needs[job.id])
        single = (need for need in needs[job.id] if rules[need.rule] == 1 and uses[use(job, need)] == 1)
        found[job.id] = [need.id for need in single if can_chain(job) and can_chain(need)]
    return found


def _merge_waves(waves: Iterable[_Wave], edges: list[tuple[_Wave, _Wave]]) -> dict[_Wave, int]:
    """Number each wave's phase. A run has a few dozen waves, however many jobs it has."""
    phase_of = {wave: number for number, wave in enumerate(dict.fromkeys(waves))}

    def can_merge(first: int, second: int) -> bool:
        links = [(phase_of[source], phase_of[target], source in target.follows) for source, target in edges]
        if any((source, target) == (first, second) and not is_paired for source, target, is_paired in links):
            return False
        reached: set[int] = set()
        front = {target for source, target, _ in links if source == first} - {first, second}
        while front:
            reached |= front
            front = {target for source, target, _ in links if source in front} - reached
        return second not in reached

    # The deepest edges go first, as they save the most reading: those into the jobs that write the shards.
    for source, target in sorted(edges, key=lambda edge: (-edge[1].depth, -edge[0].depth)):
        first, second = phase_of[source], phase_of[target]
        if first != second and can_merge(first, second):
            phase_of |= {wave: first for wave, number in phase_of.items() if number == second}
    return phase_of
