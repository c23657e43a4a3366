"""Why a run failed, from what its jobs, Snakemake and the cluster have said."""

import os
import re
import signal
from collections import deque
from typing import NamedTuple

from shardsmith.core.errors import MEMORY_CURE
from shardsmith.orchestration.display import JobFailure, JobStatus

STOPPED = "Stopped. Run the same command to go on; finished work is kept."
_AGAIN = "Run again; finished work is kept."
_CLUSTER_VERDICT = re.compile(r"\*\*\* (?:JOB|STEP) .* CANCELLED .*\*\*\*|Detected \d+ oom.kill.*")
_TAIL, _MOST_CAUSES = 5, 20


class FailedJob(NamedTuple):
    rule: str
    log: str
    cluster_logs: list[str]
    failure: JobFailure


class Diagnosis:
    """Collects the evidence during a run, and words the causes at its end."""

    def __init__(self) -> None:
        self.is_interrupted = False
        self.failed: dict[int, FailedJob] = {}
        """The jobs whose latest attempt failed, by Snakemake's job id."""
        self.stderr: deque[str] = deque(maxlen=200)
        self._errors: dict[str, None] = {}

    def add_error(self, text: str) -> None:
        self._errors[text] = None

    def add_failure(self, job: JobStatus, failure: JobFailure) -> None:
        # Snakemake will have left its working directory by the time that the logs are read.
        others = [os.path.abspath(log) for log in failure.logs if not log.startswith(job.log)]
        self.failed.setdefault(job.number, FailedJob(job.rule, os.path.abspath(job.log), others, failure))

    def causes(self, reported: list[str]) -> list[str]:
        """Return each cause once. `reported` has the errors that jobs left, even those that a retry has got over."""
        if self.is_interrupted:
            return [STOPPED]
        # Unless a signal ended it, a job has usually said why it failed. It takes the others of its group with it.
        exited = [job for job in self.failed.values() if not job.failure.signal]
        errors = self._errors_of(exited, reported) if exited else []
        silent = [job for job in self.failed.values() if job.failure.signal or not errors]
        firsts = {job.failure.status: job for job in reversed(silent) if job.failure.status or job.failure.message}
        causes = [*map(self._explain, firsts.values()), *errors[:_MOST_CAUSES]]
        if len(errors) > _MOST_CAUSES:
            causes.insert(0, f"{len(errors) - _MOST_CAUSES:,} more errors are in {os.path.dirname(exited[0].log)}.")
        causes = causes or [f"Error: {error.removeprefix('Error: ')}" for error in self._errors]
        return causes or ["Error: the run failed. Run it with --verbose to see why."]

    def _errors_of(self, jobs: list[FailedJob], reported: list[str]) -> list[str]:
        """Return what these jobs said themselves. On a full disk that is only on standard error."""
        logged = {line for job in jobs for line in _tail(job.log).split("\n")}
        errors = [error for error in reported if error.partition("\n")[0] in logged]
        return errors or reported or list(dict.fromkeys(line for line in self.stderr if line.startswith("Error: ")))

    def _explain(self, job: FailedJob) -> str:
        who, failure = f"Error: a job of the rule {job.rule}", job.failure
        if failure.status is None:
            return f"Error: a job on the cluster failed. {_on_cluster(job)}"
        is_refused = failure.signal == signal.SIGABRT and any("bad_alloc" in line for line in self.stderr)
        if failure.signal == signal.SIGKILL or is_refused:
            # A log is named by the job's id, and then its file, split and format.
            work = os.path.basename(job.log).removesuffix(".log").partition(".")[2]
            how = "ran out of memory" if is_refused else "was killed (SIGKILL), perhaps for lack of memory"
            return f"{who} {how}{f', on {work}' * bool(work)}. {MEMORY_CURE} {_AGAIN}"
        if failure.signal:
            how = f"was ended by signal {failure.signal} ({signal.strsignal(failure.signal)})"
        else:
            how = f"ended with status {failure.status}"
        # The shell repeats a killed job's command, a long one in pieces that have no space.
        lines = [line[:500] for line in self.stderr if " <<< " not in line and (" " in line or len(line) < 200)]
        return "\n".join([*(f"  {line}" for line in lines[-_TAIL:]), f"{who} {how}. {_AGAIN}"])


def _on_cluster(job: FailedJob) -> str:
    verdicts = [match[0].strip("* ") for log in job.cluster_logs if (match := _CLUSTER_VERDICT.search(_tail(log)))]
    logs = [f"Its log is {log}" for log in job.cluster_logs if os.path.exists(log)]
    return ". ".join(filter(None, [job.failure.message, *verdicts, *logs, _AGAIN]))


def _tail(path: str) -> str:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - (1 << 16)))
            return os.fsdecode(file.read())
    except OSError:
        return ""
