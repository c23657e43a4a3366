"""Runs chosen jobs beside the controller. Snakemake can do that only for all jobs of a rule."""

from collections.abc import Callable, Container
from typing import Any

from shardsmith.orchestration.internals import wrap
from shardsmith.orchestration.internals.workflow import Workflow

RESOURCE = "controller_jobs"
"""How many of those jobs run at once. The user sets it with `--resources`."""
_DEFAULT = 2


def at_once(workflow: Workflow) -> int:
    resources = workflow.raw.global_resources
    return int(resources[RESOURCE].value) if RESOURCE in resources else _DEFAULT


def run_here(workflow: Workflow, logs: Container[str]) -> None:
    """Run the jobs with these logs beside the controller. Call it before the scheduler is made; `logs` may grow."""
    from snakemake.jobs import Job

    def is_chosen(job: Any) -> bool:
        return bool(job.log) and str(job.log[0]) in logs

    def with_slot(original: Callable[[Any], dict[str, Any]], job: Any) -> dict[str, Any]:
        return original(job) | {RESOURCE: 1} if is_chosen(job) else original(job)

    workflow.raw.global_resources[RESOURCE] = at_once(workflow)
    is_local = Job.is_local.fget
    Job.is_local = property(lambda job: is_local(job) or is_chosen(job))
    wrap(Job, "_get_scheduler_resources", with_slot)
