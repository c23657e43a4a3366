"""Keeps Snakemake's SLURM plugin from waiting for ever, or for longer than it must."""

import os
import subprocess
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

from shardsmith.orchestration.internals import wrap
from shardsmith.orchestration.internals.graph import is_ours
from shardsmith.orchestration.internals.workflow import Workflow

_PLUGIN = "snakemake_executor_plugin_slurm"
_ENDED = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
"""The states of a job that has failed, unless SLURM has put it back into the queue."""
_FORGOTTEN = "no longer known"
_LONGEST_PAUSE = 60


def repair_plugin(workflow: Workflow) -> None:
    settings = workflow.raw.executor_settings
    if not workflow.uses_cluster or type(settings).__module__ != _PLUGIN:
        return
    # The plugin asks `sacct` wherever that is installed, also on a cluster without accounting.
    if settings.status_command == "sacct" and _ask("sacct", "--allocations", "--starttime=now") is None:
        settings.status_command = "squeue"
    plugin = import_module(_PLUGIN)
    if not hasattr(plugin, "reports_lost_jobs"):  # once, however many modules there are
        vars(plugin)["reports_lost_jobs"] = True
        _report_lost_jobs(plugin, workflow.graph.has_host_rules)
        if not workflow.graph.has_host_rules:  # The pause is one for all jobs.
            _pause_by_age(plugin)


def _pause_by_age(plugin: Any) -> None:
    """Set the plugin's pause. By itself it adds ten seconds whenever no job has ended, which holds up short jobs."""
    first_seen: dict[str, float] = {}

    async def check(original: Callable[..., Any], executor: Any, jobs: list[Any]) -> AsyncIterator[Any]:
        nonlocal first_seen
        waiting = [job async for job in original(executor, jobs)]
        now = time.monotonic()
        first_seen = {job.external_jobid: first_seen.get(job.external_jobid, now) for job in waiting}
        shortest = executor.workflow.executor_settings.init_seconds_before_status_checks
        executor.next_seconds_between_status_checks = pause(now - min(first_seen.values(), default=now), shortest)
        for job in waiting:
            yield job

    wrap(plugin.Executor, "check_active_jobs", check)


def pause(age: float, shortest: float) -> float:
    """Return the seconds until SLURM is asked again, given the age of the oldest submission."""
    return max(shortest, min(age / 4, _LONGEST_PAUSE))


def _report_lost_jobs(plugin: Any, has_host_rules: bool) -> None:
    """Report a job of ours as failed, so that it is tried again, if it has ended and the plugin still waits for it."""
    latest: list[tuple[dict[str, str], bool]] = []

    async def query(original: Callable[..., Any], command: str, logger: Any) -> Any:
        states, seconds = await original(command, logger)
        latest[:] = [] if states is None else [(states, command.startswith("squeue"))]
        return states, seconds

    async def check(original: Callable[..., Any], executor: Any, jobs: list[Any]) -> AsyncIterator[Any]:
        latest.clear()
        ours = {job.external_jobid for job in jobs if is_ours(job.job)}
        if not has_host_rules:
            executor._preemption_warning = True  # It would promise that SLURM resumes the job.
        waiting = [job async for job in original(executor, jobs)]
        if jobs and not latest:  # SLURM did not answer, and the plugin would lose track of all jobs
            waiting = jobs
        lost = lost_jobs(ours & {job.external_jobid for job in waiting}, *latest[0]) if latest else {}
        for job in waiting:
            if state := lost.get(job.external_jobid):
                message = f"SLURM-job '{job.external_jobid}' failed, SLURM status is: '{state}'. "
                executor.report_job_error(job, msg=message, aux_logs=[str(job.aux["slurm_logfile"])])
            else:
                yield job

    wrap(plugin, "query_job_status", query)
    wrap(plugin.Executor, "check_active_jobs", check)


def lost_jobs(ids: Iterable[str], states: Mapping[str, str], lists_all: bool) -> dict[str, str]:
    """Return the states of those jobs that have failed and are not in the queue again.

    The plugin misses PREEMPTED, `sacct`'s "CANCELLED by 1000", NODE_FAIL under `--slurm-requeue`, and a job that
    `squeue` has forgotten. `lists_all` is False for `sacct`, which may learn of a new job late.
    """
    ended = {}
    for id in ids:
        state = states.get(id) or states.get(_array_of(id))
        if state is None and lists_all:
            ended[id] = _FORGOTTEN
        elif state and state.split()[0] in _ENDED:
            ended[id] = state
    if not ended or (queued := _ask("squeue", "--all", "--noheader", f"--user={os.getuid()}", "--format=%F")) is None:
        return {}
    arrays = set(queued.split())
    return {id: state for id, state in ended.items() if _array_of(id) not in arrays}


def _array_of(id: str) -> str:
    """Return the id of a task's job array, or for any other job its id."""
    return id.partition("_")[0]


def _ask(*command: str) -> str | None:
    """Return the output of a SLURM command, or None if it failed."""
    try:
        return subprocess.run(command, capture_output=True, check=True, text=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return None
