"""The jobs of Snakemake's graph, counted by rule, and how fast each rule goes."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from shardsmith.core import wording
from shardsmith.engine.rules import LISTING, RULES
from shardsmith.orchestration.display import JobStatus


@dataclass
class RuleProgress:
    """The jobs of one rule. Weights are bytes of input, and all but `reused` count the work of this run only."""

    name: str
    jobs: int = 0
    weight: int = 0
    reused: int = 0
    done: int = 0
    done_weight: int = 0
    started: float | None = None
    latest: float | None = None
    """When a job or one of its tasks last finished."""

    @property
    def is_over(self) -> bool:
        return self.done >= self.jobs

    @property
    def share(self) -> float:
        return self.done_weight / self.weight if self.weight else self.done / max(self.jobs, 1)

    def _seconds(self) -> float:
        return 0 if self.started is None or self.latest is None else self.latest - self.started

    def speed(self) -> str:
        return wording.speed(self.done_weight / self._seconds()) if self.done_weight and self._seconds() else ""

    def timing(self, now: float) -> str:
        """Say how long the jobs took, how long they have left, or else how long they have been running."""
        if self.started is None:
            return "waiting"
        if self.is_over:
            return f"took {wording.elapsed(self._seconds())}"
        if self.share and (left := self.started + self._seconds() / self.share - now) >= 0.5:
            return f"{wording.duration(left)} left"
        return f"running for {wording.duration(now - self.started)}"


def by_rule(jobs: Iterable[JobStatus]) -> dict[str, RuleProgress]:
    """Count the jobs of each rule, in the order of the rules and with none done yet."""
    rules = {name: RuleProgress(name) for name in RULES if name != LISTING.name}
    for job in jobs:
        if not (rule := rules.get(job.rule)):  # Listings and checkpoints do no work worth showing.
            continue
        if job.is_reused:
            rule.reused += 1
        else:
            rule.jobs += 1
            rule.weight += job.weight
    return {name: rule for name, rule in rules.items() if rule.jobs + rule.reused}


class Progress:
    """Follows the jobs by Snakemake's numbers. A job may start many times, and finishes once."""

    def __init__(self) -> None:
        self.jobs: dict[int, JobStatus] = {}
        self.rules: dict[str, RuleProgress] = {}
        self._running: dict[int, int] = {}
        """The weight that has been counted as done, for each job that is under way."""

    def expect(self, jobs: Iterable[JobStatus]) -> None:
        """Take in the graph's jobs, at the start and again when a checkpoint has added some."""
        self.jobs = {job.number: job for job in jobs}
        earlier, self.rules = self.rules, by_rule(self.jobs.values())
        for name, rule in self.rules.items():
            if old := earlier.get(name):
                rule.done, rule.done_weight = old.done, old.done_weight
                rule.started, rule.latest = old.started, old.latest

    def start(self, number: int, now: float) -> None:
        if rule := self._rule_of(number):
            self._running.setdefault(number, 0)
            if rule.started is None:
                rule.started = now

    def count_tasks(self, now: float) -> None:
        """Give the running jobs credit for the tasks that they have finished."""
        for number, counted in self._running.items():
            if (rule := self._rule_of(number)) and (results := self.jobs[number].results()):
                weight = self.jobs[number].weight * sum(map(os.path.exists, results)) // len(results)
                if weight != counted:
                    rule.done_weight += weight - counted
                    rule.latest, self._running[number] = now, weight

    def finish(self, number: int, now: float) -> None:
        if rule := self._rule_of(number):
            rule.done += 1
            rule.done_weight += self.jobs[number].weight - self._running.pop(number, 0)
            rule.latest = now

    def _rule_of(self, number: int) -> RuleProgress | None:
        return self.rules.get(self.jobs[number].rule) if number in self.jobs else None

    def with_work(self) -> list[RuleProgress]:
        return [rule for rule in self.rules.values() if rule.jobs]
