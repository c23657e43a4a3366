"""Follows a run by its events, and keeps its progress on show."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from shardsmith.cli.terminal.failure import Diagnosis
from shardsmith.cli.terminal.lines import Lines
from shardsmith.cli.terminal.progress import Progress, RuleProgress
from shardsmith.cli.terminal.stderr import StderrCapture
from shardsmith.core import notices
from shardsmith.orchestration.display import JobFailure, JobStatus
from shardsmith.orchestration.paths import SIZES

_TICK = 0.2


class View(Protocol):
    def show(self, rules: list[RuleProgress], now: float) -> None: ...
    def say(self, text: str) -> None: ...
    def close(self) -> None: ...


class ProgressMonitor:
    """Implements `EventListener`. An event only changes counters; a thread draws them a few times a second."""

    def __init__(self, log: Callable[[str], None], colour: bool = True) -> None:
        self._diagnosis = Diagnosis()
        self._retried: set[int] = set()
        self._output: Path | None = None
        self._log, self._colour = log, colour
        self._progress = Progress()
        self._view: View = Lines(time.monotonic())
        self._said: set[str] = set()
        self._lock = threading.RLock()
        self._ticker: threading.Thread | None = None
        self._has_workflow = self._is_over = self._is_stale = False

    def start(self, jobs: Callable[[], Iterable[JobStatus]], output: Path) -> None:
        """Begin to show progress. This is called before the first job."""
        with self._lock:
            self._jobs, self._output = jobs, output.absolute()
            self._progress.expect(jobs())
            self._stderr = StderrCapture()
            self._view = _view(self._colour)
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._ticker.start()

    def stop(self) -> None:
        if self._ticker:
            self._is_over = True
            with self._lock:
                try:
                    self._refresh()
                    self._view.close()
                finally:
                    self._stderr.restore()
            self._ticker.join()
            self._stderr.close()
            self._ticker = None

    @property
    def retries(self) -> int:
        """How many jobs were started again."""
        return len(self._retried)

    def causes(self) -> list[str]:
        """Return why the run failed. Before a workflow starts, Snakemake prints its errors itself."""
        return self._diagnosis.causes(self._notices("error")) if self._has_workflow else []

    def _notices(self, kind: str) -> list[str]:
        return notices.read(self._output, kind) if self._output else []

    def workflow_started(self) -> None:
        self._has_workflow = True

    def job_started(self, number: int) -> None:
        with self._lock:
            if self._is_stale:  # Snakemake has added the checkpoint's jobs by the time that it starts another
                self._progress.expect(self._jobs())
                self._is_stale = False
            if self._diagnosis.failed.pop(number, None):
                self._retried.add(number)
                self._say("A job has failed, and is tried again.")
            self._progress.start(number, time.monotonic())

    def job_finished(self, number: int) -> None:
        with self._lock:
            self._progress.finish(number, time.monotonic())
            job = self._progress.jobs.get(number)
            self._is_stale |= bool(job and job.rule == SIZES)

    def job_failed(self, number: int, failure: JobFailure) -> None:
        with self._lock:
            if job := self._progress.jobs.get(number):
                self._diagnosis.add_failure(job, failure)

    def message(self, text: str) -> None:
        with self._lock:
            self._say(text)

    def error(self, text: str) -> None:
        with self._lock:
            self._diagnosis.add_error(text)

    def interrupted(self) -> None:
        self._diagnosis.is_interrupted = True
        self.message("Stopping the run.")

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._view.say(text)

    def _tick(self) -> None:
        due = 0.0
        while not self._is_over:
            self._stderr.wait(_TICK)
            with self._lock:
                if self._is_over:
                    return
                self._read_stderr()
                if time.monotonic() >= due:
                    due = time.monotonic() + _TICK / 2
                    self._refresh()

    def _read_stderr(self) -> None:
        for line in self._stderr.lines():
            self._diagnosis.stderr.append(line)
            self._log(line)

    def _refresh(self) -> None:
        self._read_stderr()
        for note in self._notices("note"):
            self._say(note)
        self._progress.count_tasks(time.monotonic())
        self._view.show(self._progress.with_work(), time.monotonic())


def _view(colour: bool) -> View:
    if not sys.stderr.isatty() or os.environ.get("TERM") in ("dumb", "unknown"):
        return Lines(time.monotonic())
    from shardsmith.cli.terminal.bars import Bars

    return Bars(colour)
