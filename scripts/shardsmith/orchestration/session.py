"""The life of a run in the controller: its config, its plan, its lock, and what is displayed when."""

import atexit
import getpass
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from shardsmith.core import notices
from shardsmith.core.errors import without_traceback
from shardsmith.core.lock import exclusive
from shardsmith.engine.batches import Scheduling
from shardsmith.engine.cache import Cache
from shardsmith.orchestration.display import Display, JobStatus, Run
from shardsmith.orchestration.internals.workflow import Workflow
from shardsmith.orchestration.paths import AWAIT_INPUTS, Paths
from shardsmith.orchestration.user_imports import UserImports
from shardsmith.pipeline import config_warnings
from shardsmith.pipeline.config import read, validate
from shardsmith.pipeline.planning import Plan
from shardsmith.steps.publish import INDEX, TOKENIZER

_launches: list[tuple[Display, ExitStack]] = []


@contextmanager
def displayed_on(display: Display) -> Iterator[None]:
    """Sessions that begin within the block use `display`, and are closed at its end rather than at exit."""
    with ExitStack() as sessions:
        _launches.append((display, sessions))
        sessions.callback(_launches.pop)
        yield


def _name_the_user() -> None:
    """Set USER where the user has no name, as after `docker run --user`. Snakemake would fail without one."""
    try:
        getpass.getuser()
    except (KeyError, OSError):
        os.environ["USER"] = str(os.getuid())


class Session:
    def __init__(self, workflow: Workflow, config: Mapping[str, Any], make_display: Callable[[], Display]) -> None:
        self._workflow = workflow
        self.user_imports = UserImports()
        if not workflow.is_module:
            _name_the_user()
        for file in workflow.given_config_files:
            read(Path(file))  # Snakemake's own parser lets faults pass, such as a repeated key
        files = list(dict.fromkeys(map(os.path.abspath, workflow.config_files)))
        with self.user_imports.visible():
            self.config = validate(config, ", ".join(files) or "the config")
        self.cache = Cache(self.config.output)
        self.paths = Paths(
            output=str(self.cache.output),
            cache=str(self.cache.root),
            formats=list(self.config.formats),
            tokenizes=self.config.tokenizes,
            is_remote="://" in self.config.output,
        )
        self.run = Run(files, self.cache.output, self.jobs, workflow.log_files)
        self.uses_default_config = not (workflow.is_module or workflow.given_config_files)
        self._held = ExitStack()
        if _launches:
            self.display, sessions = _launches[-1]
            sessions.callback(self.close)
        else:
            self.display = make_display()
            if workflow.is_controller:
                atexit.register(self.close)  # Snakemake calls no hook in a dry run, or when there is nothing to do

    def make_plan(self) -> Plan:
        workflow = self._workflow
        with self.user_imports.visible():
            scheduling = Scheduling(workflow.slots, workflow.keeps_going, workflow.cores, not workflow.uses_cluster)
            plan = Plan(self.config, scheduling)
        gpus = max(entry.step.resources.gpu for entry in plan.entries)
        if gpus and not (workflow.uses_cluster or workflow.is_module):  # The jobs take turns on this machine's GPU.
            workflow.limit_by_default("gpu", gpus)
        if self.uses_default_config:
            config_warnings.refuse_example_over_data(plan)
        config_warnings.refuse_config_as_data(plan, self.run.configs)
        self.run.plan = plan
        if self.run.has_started:
            config_warnings.mark_output(plan)
            plan.cache.save_trials()
            self.display.show_inputs(self.run)
        return plan

    def start(self) -> None:
        """Lock the output, before the first job."""
        with without_traceback():
            self._held.enter_context(exclusive(self.run.output))
            if self.run.plan:
                config_warnings.mark_output(self.run.plan)
                self.run.plan.cache.save_trials()
        notices.clear(self.run.output)
        self.run.has_started = True
        self.display.start(self.run)

    def close(self) -> None:
        """Show the last lines, after Snakemake's own, and release the lock."""
        if not self._workflow.has_scheduler:  # nothing was run, as with --list-rules
            return
        self._workflow.cancel_scheduler_timers()
        folder, place = self._workflow.folder, self.config.output
        if not self.paths.is_remote and Path.cwd() != folder:
            place = str(folder / self.run.output)
        with self._held, chdir(folder), without_traceback(), self.user_imports.visible():
            if not self.jobs():  # a host workflow had no need of ours
                return
            if self._workflow.is_dry_run:
                self.display.forecast(self.run)
            else:
                self.display.finish(self.run, place)

    def jobs(self) -> list[JobStatus]:
        """Return our jobs in Snakemake's graph. Their logs identify them, whatever a host has named the rules."""
        plan, found = self.run.plan, []
        planned = plan.jobs.by_id if plan else {}
        ids = {INDEX.name: plan.index_id, TOKENIZER.name: plan.tokenizer_id} if plan else {}
        for job in self._workflow.graph.jobs():
            if (parsed := self.paths.parse_log(job.log)) and parsed[0] != AWAIT_INPUTS:
                rule, id = parsed
                weight = planned[id].weight if id in planned else 0
                log = self.paths.log(rule, ids[id]) if id in ids else job.log
                is_reused = not (job.is_done or job.must_run)
                results = partial(plan.jobs.results_of, id) if plan and id in planned else list
                found.append(JobStatus(job.number, rule, weight, is_reused, job.is_done, log, results))
        return found
