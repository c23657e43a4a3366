"""Follows a run by Snakemake's log events, and keeps its progress on show."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from logging import WARNING, LogRecord
from pathlib import Path
from typing import Any, Protocol

from shardsmith import notices
from shardsmith.terminal.failure import Failure
from shardsmith.terminal.lines import Lines
from shardsmith.terminal.overheard import Overheard
from shardsmith.terminal.stages import Progress, Stage, Task

_TICK = 0.2
_STOPPING = ("Terminating processes on user request", "Will exit after finishing currently running jobs")
_WORTH_SHOWING = ("Creating conda environment", "Pulling singularity image")


class View(Protocol):
    def show(self, stages: list[Stage], now: float) -> None: ...
    def say(self, text: str) -> None: ...
    def close(self) -> None: ...


class Watch:
    """An event only changes a few counters. A thread of its own does the drawing, a few times a second."""

    def __init__(self, log: Callable[[str], None], colour: bool = True) -> None:
        self._failure = Failure()
        self._retried: set[int] = set()
        self._output: Path | None = None
        self._log, self._colour = log, colour
        self._progress = Progress()
        self._view: View = Lines(time.monotonic())
        self._said: set[str] = set()
        self._lock = threading.RLock()
        self._ticker: threading.Thread | None = None
        self._has_heard = self._is_over = self._is_stale = False

    def start(self, tasks: Callable[[], Iterable[Task]], output: Path) -> None:
        """Comes before the first job."""
        with self._lock:
            self._tasks, self._output = tasks, output.absolute()
            self._progress.expect(tasks())
            self._overheard = Overheard()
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
                    self._overheard.restore()
            self._ticker.join()
            self._overheard.close()
            self._ticker = None

    @property
    def retries(self) -> int:
        """How many jobs were started again."""
        return len(self._retried)

    def causes(self) -> list[str]:
        """Of a run that has failed. Before a workflow starts, Snakemake prints its errors itself."""
        return self._failure.causes(self._notices("error")) if self._has_heard else []

    def _notices(self, kind: str) -> list[str]:
        return notices.read(self._output, kind) if self._output else []

    def take(self, record: LogRecord) -> None:
        fields, text, now = record.__dict__, record.getMessage(), time.monotonic()
        self._has_heard = True
        with self._lock:
            match fields.get("event"):
                case "job_info":
                    self._started(fields["jobid"], now)
                case "job_finished":
                    self._finished(fields["job_id"], now)
                case "job_error":
                    self._fell(fields, fields["rule_msg"], fields["log"], record.thread)
                case "group_error":
                    for job in fields["job_error_info"]:
                        self._fell(job, fields.get("cause"), fields["aux_logs"], record.thread)
                case _ if record.levelno > WARNING:
                    self._failure.error(text, record.thread)
                case _ if record.levelno == WARNING or text.startswith(_WORTH_SHOWING):
                    self._say(text.strip())
                case None if text.startswith(_STOPPING):
                    self._failure.is_interrupted = True
                    self._say("Stopping the run.")

    def _started(self, number: int, now: float) -> None:
        if self._is_stale:  # Snakemake has added the checkpoint's jobs by the time that it starts another
            self._progress.expect(self._tasks())
            self._is_stale = False
        if self._failure.falls.pop(number, None):
            self._retried.add(number)
            self._say("A job has failed, and is tried again.")
        self._progress.start(number, now)

    def _finished(self, number: int, now: float) -> None:
        self._progress.finish(number, now)
        task = self._progress.tasks.get(number)
        self._is_stale |= bool(task and task.step == "sizes")

    def _fell(self, job: dict[str, Any], message: str | None, logs: list[str], thread: int | None) -> None:
        if task := self._progress.tasks.get(job["jobid"]):
            self._failure.fall(task, message, logs, thread)

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._view.say(text)

    def _tick(self) -> None:
        due = 0.0
        while not self._is_over:
            self._overheard.wait(_TICK)
            with self._lock:
                if self._is_over:
                    return
                self._listen()
                if time.monotonic() >= due:
                    due = time.monotonic() + _TICK / 2
                    self._refresh()

    def _listen(self) -> None:
        for line in self._overheard.lines():
            self._failure.heard.append(line)
            self._log(line)

    def _refresh(self) -> None:
        self._listen()
        for note in self._notices("note"):
            self._say(note)
        self._view.show(self._progress.with_work(), time.monotonic())


def _view(colour: bool) -> View:
    if not sys.stderr.isatty() or os.environ.get("TERM") in ("dumb", "unknown"):
        return Lines(time.monotonic())
    from shardsmith.terminal.bars import Bars

    return Bars(colour)
