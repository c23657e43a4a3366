"""The jobs of Snakemake's graph, counted by rule, and how fast each rule goes."""

from collections.abc import Iterable
from dataclasses import dataclass

from shardsmith.core import wording
from shardsmith.engine.rules import LISTING, RULES
from shardsmith.orchestration.display import JobStatus


@dataclass
class Stage:
    """The jobs of one rule. Weights are bytes of input, and all but `reused` count the work of this run only."""

    name: str
    jobs: int = 0
    weight: int = 0
    reused: int = 0
    done: int = 0
    done_weight: int = 0
    started: float | None = None
    latest: float | None = None
    """When a job last finished."""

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
        """The time left is known once a job has finished, and until that estimate has run out."""
        if self.started is None:
            return "waiting"
        if self.is_over:
            return f"took {wording.elapsed(self._seconds())}"
        if self.share and (left := self.started + self._seconds() / self.share - now) >= 0.5:
            return f"{wording.duration(left)} left"
        return f"running for {wording.duration(now - self.started)}"


def stages_of(jobs: Iterable[JobStatus]) -> dict[str, Stage]:
    """In the order of the rules, with nothing done yet."""
    stages = {name: Stage(name) for name in RULES if name != LISTING.name}
    for job in jobs:
        if not (stage := stages.get(job.rule)):  # Listings and checkpoints do no work worth showing.
            continue
        if job.is_reused:
            stage.reused += 1
        else:
            stage.jobs += 1
            stage.weight += job.weight
    return {name: stage for name, stage in stages.items() if stage.jobs + stage.reused}


class Progress:
    """Follows the jobs by Snakemake's numbers. A job may start many times, and finishes once."""

    def __init__(self) -> None:
        self.jobs: dict[int, JobStatus] = {}
        self.stages: dict[str, Stage] = {}

    def expect(self, jobs: Iterable[JobStatus]) -> None:
        """At the start, and again when the checkpoint has added jobs."""
        self.jobs = {job.number: job for job in jobs}
        earlier, self.stages = self.stages, stages_of(self.jobs.values())
        for name, stage in self.stages.items():
            if old := earlier.get(name):
                stage.done, stage.done_weight = old.done, old.done_weight
                stage.started, stage.latest = old.started, old.latest

    def start(self, number: int, now: float) -> None:
        if (stage := self._stage(number)) and stage.started is None:
            stage.started = now

    def finish(self, number: int, now: float) -> None:
        if stage := self._stage(number):
            stage.done += 1
            stage.done_weight += self.jobs[number].weight
            stage.latest = now

    def _stage(self, number: int) -> Stage | None:
        return self.stages.get(self.jobs[number].rule) if number in self.jobs else None

    def with_work(self) -> list[Stage]:
        return [stage for stage in self.stages.values() if stage.jobs]
