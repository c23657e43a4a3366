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
_BOILERPLATE = re.compile("sbatch call:|Detailed failure reason unavailable|For further error details")
_NO_TARGET = re.compile(r"No rule to produce (.*) \(if you use input functions")
_TAIL, _MOST_CAUSES = 5, 20


class Fall(NamedTuple):
    """How a job's latest attempt ended."""

    step: str
    log: str
    status: int | None
    """As a shell gives it, of a job on this machine."""
    message: str | None
    """The executor's."""
    cluster_logs: list[str]

    @property
    def signal(self) -> int | None:
        return self.status - 128 if self.status and self.status - 128 in signal.valid_signals() else None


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
        elif match := _NO_TARGET.search(text):
            cure = "For data, `shardsmith init` writes a config. One that does not end in .yaml needs --configfile"
            self._errors[f"No rule to produce {match[1]}: it is neither a config nor a target. {cure}."] = None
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
        # Unless a signal ended it, a job has usually said why it failed. It takes the others of its group with it.
        spoke = [fall for fall in self.falls.values() if not fall.signal]
        own = self._own_words(spoke, told) if spoke else []
        silent = [fall for fall in self.falls.values() if fall.signal or not own]
        firsts = {fall.status: fall for fall in reversed(silent) if fall.status or fall.message}
        causes = [*map(self._explain, firsts.values()), *own[:_MOST_CAUSES]]
        if len(own) > _MOST_CAUSES:
            causes.insert(0, f"{len(own) - _MOST_CAUSES:,} more errors are in {os.path.dirname(spoke[0].log)}.")
        causes = causes or [f"Error: {error.removeprefix('Error: ')}" for error in self._errors]
        return causes or ["Error: the run failed. Run it with --verbose to see why."]

    def _own_words(self, falls: list[Fall], told: list[str]) -> list[str]:
        """On a full disk, a job can leave neither a log nor a notice."""
        logged = {line for fall in falls for line in _tail(fall.log).split("\n")}
        own = [error for error in told if error.partition("\n")[0] in logged]
        return own or told or list(dict.fromkeys(line for line in self.heard if line.startswith("Error: ")))

    def _explain(self, fall: Fall) -> str:
        who = f"Error: a job of the step {fall.step}"
        if fall.status is None:
            return f"Error: a job on the cluster failed. {_on_cluster(fall)}"
        if fall.signal == signal.SIGKILL:
            return (
                f"{who} was killed (SIGKILL), perhaps for lack of memory. "
                f"If so, lower `shard_size` or run fewer jobs at once (-j). {_AGAIN}"
            )
        if fall.signal:
            how = f"was ended by signal {fall.signal} ({signal.strsignal(fall.signal)})"
        else:
            how = f"ended with status {fall.status}"
        heard = [line[:500] for line in self.heard if " <<< " not in line]  # the shell repeats a killed job's command
        return "\n".join([*(f"  {line}" for line in heard[-_TAIL:]), f"{who} {how}. {_AGAIN}"])


def _on_cluster(fall: Fall) -> str:
    message = " ".join(_BOILERPLATE.split(fall.message or "")[0].split()).rstrip(".")
    verdicts = [match[0].strip("* ") for log in fall.cluster_logs if (match := _CLUSTER_VERDICT.search(_tail(log)))]
    logs = [f"Its log is {log}" for log in fall.cluster_logs if os.path.exists(log)]
    return ". ".join(filter(None, [message, *verdicts, *logs, _AGAIN]))


def _tail(path: str) -> str:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - (1 << 16)))
            return os.fsdecode(file.read())
    except OSError:
        return ""
