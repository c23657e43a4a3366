"""The life of a run in the process that parses the Snakefile: its plan, its lock, its first and last lines."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TextIO

from shardsmith import notices
from shardsmith.config import read, validate
from shardsmith.errors import without_traceback
from shardsmith.lock import exclusive
from shardsmith.plan import slips
from shardsmith.plan.run import Plan
from shardsmith.store import manifest
from shardsmith.terminal import summary, words
from shardsmith.terminal.stages import Task, stages_of, tasks_of

if TYPE_CHECKING:
    from shardsmith.terminal.watch import Watch

CONFIG = "config.yaml"
_LOADED = time.monotonic()


def default_config(workflow: Path, folder: Path = Path()) -> str:
    """That of the working directory, or else the example that comes with the workflow."""
    path = (folder if (folder / CONFIG).exists() else workflow) / CONFIG
    with without_traceback():
        read(path)  # Snakemake's own message would not say where a fault is
    return str(path)


def say(lines: Iterable[str], stream: TextIO | None = None) -> None:
    print(words.printable("\n".join(lines)), file=stream or sys.stderr, flush=True)


class Session:
    latest: ClassVar[Session | None] = None
    watch: ClassVar[Watch | None] = None
    """Set where `shardsmith run` shows progress in place of Snakemake's output."""

    def __init__(self, config: Mapping[str, Any], files: Sequence[str | Path], workflow: Any) -> None:
        self._configs = list(dict.fromkeys(map(os.path.abspath, files)))
        self._origin = ", ".join(self._configs) or "the config"
        with without_traceback():
            if workflow.modifier.is_main_snakefile():  # the config of a workflow that includes ours is its own
                for file in workflow.overwrite_configfiles:
                    read(Path(file))
            self.plan = Plan(validate(config, self._origin))
            if workflow.modifier.is_main_snakefile() and not workflow.overwrite_configfiles:
                slips.refuse_example_over_data(self.plan)
        self._workflow, self._folder = workflow, Path.cwd()
        self._held = ExitStack()
        self._has_started = self._is_closed = False
        if workflow.is_main_process:
            Session.latest = self
            atexit.register(self.close)  # Snakemake calls no hook in a dry run, or when there is nothing to do

    def start(self) -> None:
        with without_traceback():
            self._held.enter_context(exclusive(self.plan.output))
            slips.mark_output(self.plan)
        notices.clear(self.plan.output)
        self._has_started = True
        say(self._first_lines())
        if self.watch:
            self.watch.start(self._tasks, self.plan.output)

    def end(self) -> None:
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):  # a rate limit's timer would hold up the exit
                thread.cancel()

    def close(self) -> None:
        """Comes after Snakemake's last word, so that a failure's cause is the last line. It releases the lock."""
        if self._is_closed or self._workflow.scheduler is None:  # nothing was run, as with --list-rules
            return
        self._is_closed = True
        self.end()
        place = self._place()
        with self._held, chdir(self._folder), without_traceback():
            if not (tasks := self._tasks()):  # a workflow that includes ours had no need of it
                return
            if self._workflow.dryrun:
                say(self._forecast(tasks), sys.stdout)
            elif lines := self._last_lines(tasks, place):
                say(["", *lines] if self._has_started else [*self._first_lines(), *lines])

    def _tasks(self) -> list[Task]:
        return list(tasks_of(self._workflow.dag, self.plan))

    def _place(self) -> str:
        """The output, as seen from where the command was given."""
        output = self.plan.config.output
        return output if "://" in output or Path.cwd() == self._folder else str(self._folder / self.plan.output)

    def _first_lines(self) -> list[str]:
        logs = self._workflow.logger_manager.get_logfile() if self.watch else ()
        return [f"Running {self._origin}", *self._input_lines(), *(f"Snakemake's log: {log}" for log in logs)]

    def _input_lines(self) -> list[str]:
        return [self.plan.describe(), *slips.doubts(self.plan.sets, self._configs)]

    def _forecast(self, tasks: list[Task]) -> list[str]:
        from shardsmith.terminal.forecast import forecast

        stages = stages_of(tasks)
        lines = forecast(self.plan, list(stages.values()), makes_shards="index" in stages)
        return [*[""] * (not self.watch), f"Dry run of {self._origin}", *self._input_lines(), *lines]

    def _last_lines(self, tasks: list[Task], place: str) -> list[str]:
        """Snakemake's account of the jobs is long, so without a watch their notes come again after it."""
        output, stages = self.plan.output, stages_of(tasks)
        notes = [] if self.watch else self._notices("note")
        if not all(task.is_done or task.is_reused for task in tasks):
            return notes if self.watch else notes + self._notices("error")
        effort = summary.effort(
            list(stages.values()), time.monotonic() - _LOADED, self.watch.retries if self.watch else 0
        )
        if "index" not in stages or not (output / manifest.NAME).exists():
            return [*notes, effort, *self._notices("result")]
        return [*notes, *summary.totals(output), effort, *summary.next_steps(output, place)]

    def _notices(self, kind: str) -> list[str]:
        return notices.read(self.plan.output, kind) if self._has_started else []
