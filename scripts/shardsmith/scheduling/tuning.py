"""Snakemake's work per job grows with the number of jobs in several places. These settings keep it flat."""

import sys
from typing import Any

_DEFAULT_RATE = 100, 1
_LEAST_SAMPLE = 32


def for_many_jobs(workflow: Any) -> None:
    """What the user has set is left alone."""
    settings = workflow.scheduling_settings
    # Under a rate limit each finished job starts a chain of timers, and each tick is a round of scheduling.
    rate = settings.max_jobs_per_timespan
    if rate and (rate.max_jobs, rate.timespan) == _DEFAULT_RATE:
        settings.max_jobs_per_timespan = None
    # A round weighs all jobs that are ready, and looks at each of their inputs on disk.
    slots = workflow.resource_settings.cores if workflow.local_exec else workflow.nodes
    if settings.subsample is None and slots not in (None, sys.maxsize):
        settings.subsample = max(_LEAST_SAMPLE, 2 * slots)
    # Two checks for cycles walk all ancestors of each grouped job. Our own groups have none: see `sizing._chains`.
    if workflow.non_local_exec and all(_is_ours(rule.group) for rule in workflow.rules if rule.group):
        workflow.dag.validate_group = workflow.dag._check_groups = lambda *_: None


def _is_ours(group: Any) -> bool:
    return getattr(group, "__name__", None) == "submission_of"
