"""What makes Snakemake quick for our runs, and cannot stand in a profile."""

import atexit
import gc
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from shardsmith.orchestration.internals import wrap
from shardsmith.orchestration.internals.workflow import Workflow

_DEFAULT_RATE = 100, 1
_LEAST_SAMPLE = 32


def collect_garbage_seldom() -> None:
    """Modules and jobs live to the end. Searching them for garbage takes a third of the time of planning."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def defer_pandas() -> None:
    """Call before Snakemake is imported. It loads every plugin, and SLURM's loads pandas for a report on request."""
    name = "snakemake_executor_plugin_slurm.efficiency_report"

    def create(*arguments: Any, **options: Any) -> Any:
        del sys.modules[name]
        return import_module(name).create_efficiency_report(*arguments, **options)

    stand_in = ModuleType(name)
    vars(stand_in)["create_efficiency_report"] = create
    sys.modules.setdefault(name, stand_in)


def for_many_jobs(view: Workflow) -> None:
    """Keeps the work per job from growing with the number of jobs. What the user has set is left alone."""
    workflow = view.raw
    settings = workflow.scheduling_settings
    # Under a rate limit each finished job starts a chain of timers, and each tick is a round of scheduling.
    rate = settings.max_jobs_per_timespan
    if rate and (rate.max_jobs, rate.timespan) == _DEFAULT_RATE:
        settings.max_jobs_per_timespan = None
    # A round weighs all jobs that are ready, and looks at each of their inputs on disk.
    slots = workflow.resource_settings.cores if workflow.local_exec else workflow.nodes
    if settings.subsample is None and slots not in (None, sys.maxsize):
        settings.subsample = max(_LEAST_SAMPLE, 2 * slots)
    # Two checks for cycles walk all ancestors of each grouped job. Our own groups have none: see `grouping`.
    if workflow.non_local_exec and all(_is_ours(rule.group) for rule in workflow.rules if rule.group):
        for check in "validate_group", "_check_groups":
            wrap(workflow.dag, check, lambda *_: None)


def _is_ours(group: Any) -> bool:
    return getattr(group, "__name__", None) == "submission_of"
