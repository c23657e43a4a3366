"""The life of a run in the process that parses the Snakefile: its plan, its lock, its first and last lines."""

import atexit
import os
import shlex
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from shardsmith import notices
from shardsmith.config import read, validate
from shardsmith.errors import without_traceback
from shardsmith.lock import exclusive
from shardsmith.plan.run import Plan

JOB = str(Path(__file__).with_name("job.py"))
CONFIG = "config.yaml"


def default_config(workflow: Path, folder: Path = Path()) -> str:
    """That of the working directory, or else the example that comes with the workflow."""
    path = (folder if (folder / CONFIG).exists() else workflow) / CONFIG
    with without_traceback():
        read(path)  # Snakemake's own message would not say where a fault is
    return str(path)


class Session:
    def __init__(self, config: Mapping[str, Any], files: Sequence[str | Path], workflow: Any = None) -> None:
        self._origin = ", ".join(dict.fromkeys(map(os.path.abspath, files))) or "the config"
        with without_traceback():
            self.plan = Plan(validate(config, self._origin))
        self._held = ExitStack()

    def command(self, python: str, id: str) -> str:
        return f"{shlex.join([python, '-P', JOB])} <<< {shlex.quote(self.plan.jobs.message(id))}"

    def start(self) -> None:
        """The lock is held until the process ends."""
        with without_traceback():
            self._held.enter_context(exclusive(self.plan.output))
        notices.clear(self.plan.output)
        print(f"Running {self._origin}", self.plan.describe(), sep="\n", file=sys.stderr, flush=True)

    def end(self) -> None:
        """Snakemake's account of the jobs is long. What they had to say comes again after it, errors last."""
        lines = [line for kind in ("note", "result", "error") for line in notices.read(self.plan.output, kind)]
        if lines:
            atexit.register(print, "", *lines, sep="\n", file=sys.stderr, flush=True)
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):  # the scheduler's rate limit would hold up the exit for a second
                thread.cancel()
