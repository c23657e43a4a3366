"""What makes Snakemake quick for our runs, and cannot stand in a profile. None of it touches a host's own jobs."""

import atexit
import gc
import sys
from typing import Any

from shardsmith.orchestration.internals import wrap
from shardsmith.orchestration.internals.workflow import Workflow

GROUP_CHECKS = "validate_group", "_check_groups"
"""Snakemake's two searches for a group that waits for itself. Each walks all ancestors of every grouped job."""
_DEFAULT_RATE = 100, 1
_LEAST_SAMPLE = 32


def collect_garbage_seldom() -> None:
    """Spare the searches through modules and jobs, which live to the end. A module must not call this."""
    gc.freeze()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def for_many_jobs(view: Workflow) -> None:
    """Keep the work per job from growing with the number of jobs."""
    workflow = view.raw
    if not view.graph.has_host_rules:
        _tune_scheduler(workflow)
    # Our groups never wait for themselves, as `grouping` explains.
    if workflow.non_local_exec and all(_is_ours(rule.group) for rule in workflow.rules if rule.group):
        for check in GROUP_CHECKS:
            wrap(workflow.dag, check, lambda *_: None)


def _tune_scheduler(workflow: Any) -> None:
    """Change two settings, unless the user has set them."""
    settings = workflow.scheduling_settings
    # Under a rate limit each finished job starts a chain of timers, and each tick is a round of scheduling.
    rate = settings.max_jobs_per_timespan
    if rate and (rate.max_jobs, rate.timespan) == _DEFAULT_RATE:
        settings.max_jobs_per_timespan = None
    # A round weighs all jobs that are ready, and looks at each of their inputs on disk.
    slots = workflow.resource_settings.cores if workflow.local_exec else workflow.nodes
    if settings.subsample is None and slots not in (None, sys.maxsize):
        settings.subsample = max(_LEAST_SAMPLE, 2 * slots)


def _is_ours(group: Any) -> bool:
    return getattr(group, "__qualname__", None) == "JobProvider.submission_of"
