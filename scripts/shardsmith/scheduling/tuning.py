"""What makes Snakemake quick for our runs, and cannot stand in a profile."""

import atexit
import gc
import subprocess
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_DEFAULT_RATE = 100, 1
_LEAST_SAMPLE = 32


def collect_seldom() -> None:
    """Modules and jobs live to the end. Searching them for garbage takes a third of the time of planning."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def put_off_pandas() -> None:
    """Call before Snakemake is imported. It loads every plugin, and SLURM's loads pandas for a report on request."""
    name = "snakemake_executor_plugin_slurm.efficiency_report"

    def create(*arguments: Any, **options: Any) -> Any:
        del sys.modules[name]
        return import_module(name).create_efficiency_report(*arguments, **options)

    stand_in = ModuleType(name)
    vars(stand_in)["create_efficiency_report"] = create
    sys.modules.setdefault(name, stand_in)


def for_many_jobs(workflow: Any) -> None:
    """Keeps the work per job from growing with the number of jobs. What the user has set is left alone."""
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


def for_slurm(workflow: Any) -> None:
    """The plugin asks `sacct` wherever that is installed. On a cluster without accounting it would wait for ever."""
    settings = workflow.executor_settings
    if workflow.non_local_exec and getattr(settings, "status_command", None) == "sacct":
        asked = subprocess.run(["sacct", "--allocations", "--starttime=now"], capture_output=True, check=False)
        if asked.returncode:
            settings.status_command = "squeue"


def _is_ours(group: Any) -> bool:
    return getattr(group, "__name__", None) == "submission_of"
