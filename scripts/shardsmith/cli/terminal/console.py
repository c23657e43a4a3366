"""The first and last lines of a run."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, TextIO

from shardsmith.cli.terminal import summary
from shardsmith.cli.terminal.progress import by_rule
from shardsmith.core import notices, wording
from shardsmith.dataset import manifest
from shardsmith.orchestration.display import Run
from shardsmith.pipeline import config_warnings
from shardsmith.steps.publish import INDEX
from shardsmith.storage import outages

if TYPE_CHECKING:
    from shardsmith.cli.terminal.monitor import ProgressMonitor

_LOADED = time.monotonic()


def say(lines: Iterable[str], stream: TextIO | None = None) -> None:
    print(wording.printable("\n".join(lines)), file=stream or sys.stderr, flush=True)


class Console:
    """Implements `Display`. It has a monitor where `shardsmith run` shows progress in place of Snakemake's log."""

    def __init__(self, monitor: ProgressMonitor | None = None) -> None:
        self._monitor = monitor

    def message(self, text: str) -> None:
        say([text])

    def start(self, run: Run) -> None:
        say(self._first_lines(run))
        if self._monitor:
            self._monitor.start(run.jobs, run.output)
            # The monitor shows notices, and sends standard error to the log.
            outages.announce_by(partial(notices.leave, run.output, "note"))

    def show_inputs(self, run: Run) -> None:
        say(_input_lines(run))

    def forecast(self, run: Run) -> None:
        from shardsmith.cli.terminal.forecast import forecast

        if run.plan:
            rules = by_rule(run.jobs())
            lines = forecast(run.plan, list(rules.values()), makes_shards=INDEX.name in rules)
        else:
            lines = [f"The jobs for {run.output} are planned once other rules have made the input."]
        say([*[""] * (not self._monitor), f"Dry run of {run.config_name}", *_input_lines(run), *lines], sys.stdout)

    def finish(self, run: Run, place: str) -> None:
        if lines := [run.error] if run.error else self._last_lines(run, place):
            say(["", *lines] if run.has_started else [*self._first_lines(run), *lines])

    def _first_lines(self, run: Run) -> list[str]:
        logs = run.log_files() if self._monitor else []
        return [f"Running {run.config_name}", *_input_lines(run), *(f"Snakemake's log: {log}" for log in logs)]

    def _last_lines(self, run: Run, place: str) -> list[str]:
        """Return the summary. Without a monitor it repeats the jobs' notes, which Snakemake's log would bury."""
        jobs, output = run.jobs(), run.output
        rules = by_rule(jobs)
        notes = [] if self._monitor else _notices(run, "note")
        if not all(job.is_done or job.is_reused for job in jobs):
            return notes if self._monitor else notes + _notices(run, "error")
        effort = summary.effort(
            list(rules.values()), time.monotonic() - _LOADED, self._monitor.retries if self._monitor else 0
        )
        if INDEX.name not in rules or not (output / manifest.NAME).exists():
            return [*notes, effort, *_notices(run, "result")]
        return [*notes, *summary.totals(output), effort, *summary.next_steps(output, place)]


def _input_lines(run: Run) -> list[str]:
    return [run.plan.describe(), *config_warnings.warnings(run.plan)] if run.plan else []


def _notices(run: Run, kind: str) -> list[str]:
    return notices.read(run.output, kind) if run.has_started else []
