"""The Snakemake within a cluster job, which answers from what the controller has saved."""

import shlex
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from shardsmith.core.errors import REFUSED
from shardsmith.orchestration.internals.workflow import Workflow
from shardsmith.orchestration.paths import Paths
from shardsmith.orchestration.provider import JobProvider
from shardsmith.orchestration.saved_jobs import SavedJobs
from shardsmith.orchestration.sizing import Size

_NODE_SCRATCH = 'SHARDSMITH_SCRATCH="${SHARDSMITH_SCRATCH:-${TMPDIR:-/tmp}}"'


class Worker(JobProvider):
    def __init__(self, workflow: Workflow, path: Path) -> None:
        super().__init__(workflow)
        saved = SavedJobs(path)
        self._folder, self._entry = path.parent, cache(saved.get)
        self.paths, self._cores = Paths(*saved.header["paths"]), saved.header["cores"]
        self._run_name = saved.header["run"]

    @cached_property
    def _target_rules(self) -> set[str]:
        ids = (name.partition(".")[0] for name in self._workflow.target_ids())
        return {entry["rule"] for entry in map(self._entry, ids) if entry}

    def _target_entry(self, id: str) -> Any:
        """Return the saved job, or None for one that Snakemake looks at only because ours depend on it."""
        entry = self._entry(id)
        return entry if entry and entry["rule"] in self._target_rules else None

    def inputs(self, id: str) -> dict[str, str | None]:
        """Return a job's inputs. The graph ends at the jobs of other rules, behind which there may be thousands."""
        inputs = entry["inputs"] if (entry := self._target_entry(id)) else {}
        return {f"{self.paths.cache}/{name}": rule for name, rule in inputs.items()}

    def command(self, id: str) -> str:
        if not (entry := self._target_entry(id)):
            return "false"
        if not self._workflow.uses_cluster:  # it is told to use all cores, and may see those of the whole node
            self._workflow.limit_cores(max(self._cores, self.size(id).threads))
        # Snakemake tries any failure again, but more memory and time are no cure for bad input.
        refused = self._folder / f"{entry['group'] or id}.refused"
        if refused.exists():
            return "echo 'Not tried again: the first attempt failed for a reason that stays.' >&2; false"
        command = f"{_NODE_SCRATCH} {self._job_command(entry['message'])}"
        return f"{command} || {{ [ $? != {REFUSED} ] || touch {shlex.quote(str(refused))}; false; }}"

    def size(self, id: str) -> Size:
        return Size(*entry["size"]) if (entry := self._entry(id)) else Size(1, 1)

    def group(self, id: str) -> str | None:
        group: str | None = entry["group"] if (entry := self._target_entry(id)) else None
        if group:
            self._workflow.keep_group_together(group)
        return group
