"""The Snakemake that the user starts, which answers from the plan."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from shardsmith import lock, session
from shardsmith.errors import ShardsmithError, without_traceback
from shardsmith.files import fingerprint
from shardsmith.job import shell_command
from shardsmith.plan.jobs import Job
from shardsmith.scheduling import handover, published, sizing, tuning
from shardsmith.scheduling.role import Role
from shardsmith.scheduling.sizing import Size

MINUTES_VARIABLE = "SHARDSMITH_GROUP_MINUTES"


class Controller(Role):
    def __init__(self, workflow: Any, config: Any, checkpoints: Any, variable: str) -> None:
        """`variable` is that of the environment in which workers find the saved jobs."""
        super().__init__(workflow)
        self._checkpoints, self._variable = checkpoints, variable
        self._is_module = not workflow.modifier.is_main_snakefile()
        self._session = session.Session(config, [] if self._is_module else workflow.configfiles, workflow)
        self._plan = self._session.plan
        self.names = self._plan.names
        if workflow.modifier.modify_path(self.names.output) != self.names.output:
            raise ShardsmithError("The module's `prefix` would move its outputs. Set `output` in its config instead.")
        receipt = self.names.file("index", id=self.names.index_id)
        published.alias(workflow, f"{self.names.output}/manifest.json", receipt)
        self._minutes = _group_minutes()
        self._is_prepared = False
        self._folder: Path | None = None
        self._groups: dict[str, str | None] = {}
        self._leaders: set[str] = set()

    def inputs(self, id: str) -> list[str]:
        return self._plan.inputs(self._job(id).id)

    def command(self, id: str) -> str:
        return shell_command(self._python, self._plan.jobs.message(self._job(id).id))

    def items(self, id: str) -> str:
        return self._plan.jobs.items(self._job(id).id)

    def size(self, id: str) -> Size:
        job = self._plan.jobs.by_id.get(id) or Job("sizes", id, {}, [])
        size = sizing.size_of(job, self._plan.config.shard_size)
        is_first = id in self._leaders or not self._groups.get(id)
        return Size(size.mem_mb, size.minutes + sizing.START_MINUTES * is_first)

    def group(self, id: str) -> str | None:
        return self._groups.get(id)

    def start(self) -> None:
        self._session.start()
        with without_traceback():
            handover.retire(self._plan.output)
            if self._workflow.non_local_exec:
                self._folder = handover.new_folder(self._plan.output)
                self._save(self._folder)

    def end(self, succeeded: bool) -> None:
        if succeeded:
            handover.retire(self._plan.output)
        self._session.end()

    def _job(self, id: str) -> Job:
        plan = self._plan
        if not self._is_prepared:
            self._is_prepared = True
            self._prepare()
        if id not in plan.jobs.by_id:
            if plan.unmeasured:
                self._checkpoints.sizes.get()
            plan.complete()
            self._assign_groups()
            if self._folder:
                self._save(self._folder)
        return plan.jobs.by_id[id]

    def _prepare(self) -> None:
        """When Snakemake begins on the graph: the executor is known, and it has not looked at files or locks yet."""
        workflow = self._workflow
        if workflow.executor_plugin is None or workflow.exec_mode.name != "DEFAULT":
            return
        tuning.for_many_jobs(workflow)
        if workflow.dryrun:
            return
        tuning.for_slurm(workflow)
        if self._is_module:  # Snakemake calls the hooks of the main Snakefile alone
            self._add_hook("onstart", self.start)
            self._add_hook("onsuccess", partial(self.end, True))
            self._add_hook("onerror", partial(self.end, False))
        _clear_after_dead_run(self._plan.output)
        self._assign_groups()

    def _add_hook(self, name: str, ours: Callable[[], None]) -> None:
        theirs = self._workflow.globals.get(name)

        def both(log: Any) -> None:
            ours()
            if theirs:
                theirs()

        getattr(self._workflow, name)(both)

    @property
    def _cores(self) -> int | None:
        """Of a submission. Without a bound, Snakemake would ask for a core for each job of a group."""
        cores = self._workflow.resource_settings.cores
        return None if cores in (None, sys.maxsize) else int(cores)

    def _assign_groups(self) -> None:
        plan = self._plan
        if not (self._workflow.non_local_exec and self._cores):
            return
        fresh = [job for job in plan.jobs.by_id.values() if job.id not in self._groups]
        self._groups |= dict.fromkeys(job.id for job in fresh)
        minutes = self._minutes * self._cores
        for jobs in sizing.submissions(fresh, plan.config.shard_size, minutes, self._is_done):
            if len(jobs) > 1:
                name = self._keep_together(f"{jobs[0].step}-{fingerprint(self.names.output, jobs[0].id)}")
                self._groups |= dict.fromkeys((job.id for job in jobs), name)
                self._leaders.add(next((job for job in jobs if not self._is_done(job)), jobs[0]).id)

    def _is_done(self, job: Job) -> bool:
        return os.path.exists(self._plan.cache.path(job.file()))

    def _save(self, folder: Path) -> None:
        jobs = self._plan.jobs
        entries = {
            id: {
                "step": job.step,
                "inputs": job.inputs,
                "size": self.size(id),
                "group": self.group(id),
                "message": jobs.message(id),
            }
            for id, job in jobs.by_id.items()
            if sizing.is_submitted(job)
        }
        header = {"names": self.names._replace(unmeasured=[]), "cores": self._cores or 1}
        os.environ[self._variable] = str(handover.save(folder, header, entries, self._plan.output))


def _clear_after_dead_run(output: Path) -> None:
    """Whoever gets our lock knows that the run is dead. If it is alive, `start` says so."""
    if handover.any_left(output) or lock.of_snakemake(output):
        with suppress(ShardsmithError), lock.exclusive(output) as is_held:
            if is_held:
                handover.retire(output)
                for file in lock.of_snakemake(output):
                    file.unlink(missing_ok=True)


def _group_minutes() -> int:
    given = os.environ.get(MINUTES_VARIABLE, str(sizing.GROUP_MINUTES))
    if not given.isdecimal():
        raise ShardsmithError(f"{MINUTES_VARIABLE} is {given!r}. Give it a whole number of minutes.")
    return int(given)
