"""All use of the internals of Snakemake and of its SLURM plugin.

Each function that is patched has a test that fails without the patch, or a benchmark. The tests are in
tests/workflow.

In any workflow that includes ours:
- `Workflow._build_dag` and the hooks plan and lock once all rules are known (any run).
- `Workflow.delete_output` makes `--delete-all-output` remove our published files too (test_targets.py).
- `DAG.file2jobs` makes our published files targets that are never deleted before a job (test_targets.py).
- `Job.is_local` and `Job._get_scheduler_resources` run our trivial jobs beside the controller (test_slurm.py).
- `query_job_status` and `Executor.check_active_jobs` have a preempted or forgotten job of ours submitted again
  (test_slurm.py).

Only if all groups, or for the second all rules, are ours:
- `DAG.validate_group` and `DAG._check_groups` skip two searches that walk all ancestors of every grouped job
  (`benchmarks/scale.py groups`).
- `Executor.check_active_jobs` notices the end of a short submission soon (test_slurm.py).

Only in `shardsmith run`:
- `GroupJob.log_error` shows why `sbatch` refused a group (test_progress.py).
- Snakemake is imported without SQLAlchemy, pandas and its libraries' optional imports, so that it loads in 0.3 s
  instead of 0.9 s (test_internals.py, `benchmarks/news.py ten`).
- `pkgutil.iter_modules` lists the installed packages once for all kinds of plugin (`benchmarks/news.py ten`).
"""

from collections.abc import Callable
from typing import Any


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a function of `owner` by `wrapper`, which gets the original as its first argument."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: wrapper(original, *arguments, **options))
