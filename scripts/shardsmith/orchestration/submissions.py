"""Deals the jobs out to the controller and to cluster submissions, and saves them for the workers."""

import os
from pathlib import Path

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import fingerprint
from shardsmith.engine.jobs import Job
from shardsmith.orchestration import grouping, saved_jobs, sizing
from shardsmith.orchestration.grouping import Chain
from shardsmith.orchestration.internals import local_jobs
from shardsmith.orchestration.internals.workflow import Workflow
from shardsmith.orchestration.paths import Paths
from shardsmith.orchestration.sizing import Size
from shardsmith.pipeline.planning import Plan

MINUTES_VARIABLE = "SHARDSMITH_GROUP_MINUTES"


class Submissions:
    def __init__(self, workflow: Workflow, paths: Paths, variable: str, run_name: str) -> None:
        """`variable` names the environment variable in which workers find the saved jobs."""
        self._workflow, self._paths, self._variable, self._run_name = workflow, paths, variable, run_name
        self._minutes = _group_minutes()
        self._folder: Path | None = None
        self._groups: dict[str, str | None] = {}
        self._leaders: set[str] = set()
        self._local_logs: set[str] = set()

    def group(self, id: str) -> str | None:
        return self._groups.get(id)

    def size(self, plan: Plan, id: str) -> Size:
        """Return what a job asks for. One job of each submission adds the time that it takes to start."""
        size = sizing.size_of(plan.jobs.by_id[id], plan.config.shard_size)
        is_first = id in self._leaders or not self._groups.get(id)
        return size._replace(minutes=size.minutes + sizing.START_MINUTES * is_first)

    def start(self, plan: Plan | None) -> None:
        """Save the jobs that are known. A host workflow's cluster jobs need the file even before there is a plan."""
        if self._workflow.uses_cluster:
            self._folder = saved_jobs.new_folder(Path(self._paths.output))
            self._save(self._folder, plan)

    def prepare(self) -> None:
        """Let trivial jobs run beside the controller. Call it before the graph is built."""
        if self._workflow.uses_cluster:
            local_jobs.run_here(self._workflow, self._local_logs)

    def update(self, plan: Plan) -> None:
        """Take in the jobs that the plan has gained."""
        if self._workflow.uses_cluster:
            fresh = [job for job in plan.jobs.by_id.values() if job.id not in self._groups]
            self._groups |= dict.fromkeys(job.id for job in fresh)
            for phase in grouping.phases(fresh):
                self._assign_groups(self._keep_if_trivial(phase, plan.config.shard_size))
        if self._folder:
            self._save(self._folder, plan)

    def _is_done(self, job: Job) -> bool:
        return os.path.exists(f"{self._paths.cache}/{job.file()}")

    def _keep_if_trivial(self, phase: list[Chain], shard_size: int) -> list[Chain]:
        """Keep all that a phase has left to do for the controller, if that is little. Returns the other chains.

        Chains that are done stay with the cluster, since `--forceall` would run them all.
        """
        left = [job for chain in phase if not all(map(self._is_done, chain)) for job in chain]
        if not (local_jobs.at_once(self._workflow) and sizing.are_trivial(left, shard_size)):
            return phase
        self._local_logs.update(self._paths.log(job.rule, job.name) for job in left)
        kept = {job.id for job in left}
        return [chain for chain in phase if chain[0].id not in kept]

    def _assign_groups(self, phase: list[Chain]) -> None:
        if not self._workflow.cores:  # without a bound, Snakemake would ask for a core for each job of a group
            return
        for jobs in grouping.submissions(phase, self._minutes * self._workflow.cores, self._is_done):
            if len(jobs) > 1:
                name = f"{jobs[0].rule}-{fingerprint(self._paths.output, jobs[0].id)}"
                self._workflow.keep_group_together(name)
                self._groups |= dict.fromkeys((job.id for job in jobs), name)
                self._leaders.add(next((job for job in jobs if not self._is_done(job)), jobs[0]).id)

    def _save(self, folder: Path, plan: Plan | None) -> None:
        entries = {}
        if plan:
            for job in filter(sizing.is_submitted, plan.jobs.by_id.values()):
                entries[job.id] = {
                    "rule": job.rule,
                    "inputs": {name: plan.jobs.feeding_rule(name) for name in job.inputs},
                    "size": self.size(plan, job.id),
                    "group": self.group(job.id),
                    "message": plan.jobs.message(job.id),
                }
        header = {"run": self._run_name, "paths": self._paths, "cores": self._workflow.cores or 1}
        os.environ[self._variable] = str(saved_jobs.save(folder, header, entries, Path(self._paths.output)))


def _group_minutes() -> int:
    given = os.environ.get(MINUTES_VARIABLE, str(sizing.GROUP_MINUTES))
    if not given.isdecimal():
        raise ShardsmithError(f"{MINUTES_VARIABLE} is {given!r}. Give it a whole number of minutes.")
    return int(given)
