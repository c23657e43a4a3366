"""What a run tells its user interface. The Snakefile or `shardsmith run` passes an implementation in."""

from __future__ import annotations

import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from shardsmith.pipeline.planning import Plan


class JobStatus(NamedTuple):
    """One of our jobs in Snakemake's graph."""

    number: int
    """Snakemake's job id."""
    rule: str
    weight: int
    is_reused: bool
    is_done: bool
    log: str
    results: Callable[[], list[Path]] = list
    """Gives the files that appear as it finishes its tasks."""


class JobFailure(NamedTuple):
    """How an attempt of a job ended."""

    status: int | None
    """The exit status as a shell gives it, for a job on this machine."""
    message: str | None
    """What the executor said."""
    logs: list[str]
    """The files that Snakemake points to, among them the cluster's log."""

    @property
    def signal(self) -> int | None:
        return self.status - 128 if self.status and self.status - 128 in signal.valid_signals() else None


@dataclass
class Run:
    """The state of a run, for display."""

    configs: list[str]
    """The absolute paths of its config files."""
    output: Path
    jobs: Callable[[], list[JobStatus]]
    log_files: Callable[[], list[str]]
    """Snakemake's own logs."""
    plan: Plan | None = None
    """None until a host workflow's rules have made the input."""
    has_started: bool = False
    error: str | None = None
    """A fault that was found outside any job, after the start."""

    @property
    def config_name(self) -> str:
        return ", ".join(self.configs) or "the config"


class Display(Protocol):
    def message(self, text: str) -> None: ...

    def start(self, run: Run) -> None:
        """Called before the first job."""

    def show_inputs(self, run: Run) -> None:
        """Called if the plan is made after the start."""

    def forecast(self, run: Run) -> None:
        """Called at the end of a dry run."""

    def finish(self, run: Run, place: str) -> None:
        """Called after Snakemake's last line. `place` is the output as the user would name it."""


class EventListener(Protocol):
    """Gets Snakemake's events in place of its printed log. Calls may come from any thread."""

    def workflow_started(self) -> None: ...
    def job_started(self, number: int) -> None: ...
    def job_finished(self, number: int) -> None: ...
    def job_failed(self, number: int, failure: JobFailure) -> None: ...
    def message(self, text: str) -> None: ...
    def error(self, text: str) -> None: ...
    def interrupted(self) -> None: ...
    def stop(self) -> None: ...
