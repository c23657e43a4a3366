"""Why a run failed, from what its jobs, Snakemake and the cluster have said."""

import os
import re
import signal
from collections import deque
from typing import NamedTuple

from shardsmith.terminal.stages import Task

STOPPED = "Stopped. Run the same command to go on; finished work is kept."
_AGAIN = "Run again; finished work is kept."
_ENDING = re.compile(r"' (?:returned non-zero exit status (\d+)|died with <Signals\.\w+: (\d+)>)\.$", re.MULTILINE)
_EMPTY_WORDS = ("At least one job did not complete", "Exiting because a job execution failed")
_CLUSTER_VERDICT = re.compile(r"\*\*\* (?:JOB|STEP) .* CANCELLED .*\*\*\*|Detected \d+ oom.kill.*")
_TAIL = 5


class Fall(NamedTuple):
    """How a job's latest attempt ended."""

    step: str
    log: str
    status: int | None
    """As a shell gives it, of a job on this machine."""
    message: str | None
    """The executor's."""
    cluster_logs: list[str]


class Failure:
    def __init__(self) -> None:
        self.is_interrupted = False
        self.falls: dict[int, Fall] = {}
        self.heard: deque[str] = deque(maxlen=200)
        self._errors: dict[str, None] = {}
        self._statuses: dict[int | None, int] = {}

    def error(self, text: str, thread: int | None) -> None:
        """Snakemake tells of a command's status just before it tells, in the same thread, whose it was."""
        if "CalledProcessError" in text and (match := _ENDING.search(text)):
            self._statuses[thread] = int(match[1] or 128 + int(match[2]))
        elif not any(empty in text for empty in _EMPTY_WORDS):
            self._errors[text.strip()] = None

    def fall(self, task: Task, message: str | None, logs: list[str], thread: int | None) -> None:
        others = [os.path.abspath(log) for log in logs if not log.startswith(task.log)]
        log = os.path.abspath(task.log)  # Snakemake will have left its working directory by the time that it is read
        self.falls.setdefault(task.number, Fall(task.step, log, self._statuses.pop(thread, None), message, others))

    def causes(self, told: list[str]) -> list[str]:
        """Each once. `told` has the errors that jobs left, among them those that a retry has got over."""
        if self.is_interrupted:
            return [STOPPED]
        logs = {fall.log: _tail(fall.log) for fall in self.falls.values()} if told else {}
        own = [error for error in told if any(error in log for log in logs.values())]
        own = own or told or [line for line in self.heard if line.startswith("Error: ")]
        # A job that has said why it failed ends with status 1, and takes the others of its group with it.
        silent = [fall for fall in self.falls.values() if not own or fall.status not in (None, 1)]
        firsts = {(fall.status, bool(fall.cluster_logs)): fall for fall in reversed(silent)}
        causes = [*map(self._explain, firsts.values()), *own]
        return list(dict.fromkeys(causes or [f"Error: {error.removeprefix('Error: ')}" for error in self._errors]))

    def _explain(self, fall: Fall) -> str:
        who = f"Error: a job of the step {fall.step}"
        if fall.status is None:
            return f"{who} {_on_cluster(fall)}"
        if fall.status == 128 + signal.SIGKILL:
            return (
                f"{who} was killed (SIGKILL), perhaps for lack of memory. "
                f"If so, lower `shard_size` or run fewer jobs at once (-j). {_AGAIN}"
            )
        if fall.status - 128 in signal.valid_signals():
            how = f"was ended by signal {fall.status - 128} ({signal.strsignal(fall.status - 128)})"
        else:
            how = f"ended with status {fall.status}"
        return "\n".join([*(f"  {line[:500]}" for line in list(self.heard)[-_TAIL:]), f"{who} {how}. {_AGAIN}"])


def _on_cluster(fall: Fall) -> str:
    # A refused submission goes on with its whole command.
    message = " ".join((fall.message or "").partition("sbatch call:")[0].split()).rstrip(".")
    verdicts = [match[0].strip("* ") for log in fall.cluster_logs if (match := _CLUSTER_VERDICT.search(_tail(log)))]
    logs = [f"Its log is {log}" for log in fall.cluster_logs if os.path.exists(log)]
    return f"failed. {'. '.join(filter(None, [message, *verdicts, *logs, _AGAIN]))}"


def _tail(path: str) -> str:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - (1 << 16)))
            return os.fsdecode(file.read())
    except OSError:
        return ""
