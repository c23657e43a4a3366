"""The Snakemake that the user starts, which answers the rules from the plan."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from shardsmith.core import lock
from shardsmith.core.errors import ShardsmithError, describe, without_traceback
from shardsmith.engine.rules import LISTING
from shardsmith.orchestration import saved_jobs, sizing, upstream
from shardsmith.orchestration.deletion import delete_output
from shardsmith.orchestration.display import Display
from shardsmith.orchestration.internals import locks, slurm, tuning
from shardsmith.orchestration.internals.workflow import Workflow
from shardsmith.orchestration.paths import AWAIT_INPUTS, SINGLE_RULES, SIZES
from shardsmith.orchestration.provider import JobProvider
from shardsmith.orchestration.session import Session
from shardsmith.orchestration.sizing import Size
from shardsmith.orchestration.submissions import Submissions
from shardsmith.pipeline.planning import Plan
from shardsmith.steps.publish import INDEX


class Controller(JobProvider):
    """Plans when Snakemake first asks for a job's inputs, or after a host workflow's rules have made our input."""

    def __init__(self, workflow: Workflow, config: Any, make_display: Callable[[], Display], variable: str) -> None:
        """`variable` names the environment variable in which workers find the saved jobs."""
        super().__init__(workflow)
        self._session = Session(workflow, config, make_display)
        self._run, self.paths = self._session.run, self._session.paths
        if workflow.moves_path(self.paths.output):
            raise ShardsmithError("The module's `prefix` would move its outputs. Set `output` in its config instead.")
        self._run_name = os.urandom(8).hex()
        self._submissions = Submissions(workflow, self.paths, variable, self._run_name)
        self._upstream: list[str] = []
        self._upstream_error: ShardsmithError | None = None
        self._published_targets: list[str] = []
        self._is_complete = False
        workflow.around_graph_building(self._before_graph, self._after_graph)

    def inputs(self, id: str) -> dict[str, str | None]:
        if self._workflow.is_subprocess:  # it runs one `run:` rule of a host workflow, whose inputs are there
            return {}
        paths = self._single_inputs(id) if id in SINGLE_RULES else self._plan_with(id).inputs(id)
        plan = self._run.plan
        return {path: plan.jobs.feeding_rule(path) if plan else None for path in paths}

    def command(self, id: str) -> str:
        if id in SINGLE_RULES:
            return self._publish_command(id)
        jobs = self._plan_with(id).jobs
        if jobs.by_id[id].rule != LISTING.name:
            return self._job_command(jobs.message(id))
        file = shlex.quote(self._session.cache.path(jobs.by_id[id].file()))
        return f"cat <<< {shlex.quote(jobs.items(id))} > {file}.draft && mv -- {file}.draft {file}"

    def size(self, id: str) -> Size:
        return sizing.LOCAL if id in SINGLE_RULES else self._submissions.size(self._plan_with(id), id)

    def group(self, id: str) -> str | None:
        return self._submissions.group(id)

    # Planning

    def _plan(self) -> Plan:
        if self._run.plan:
            return self._run.plan
        if self._upstream_error:
            raise self._upstream_error
        if self._upstream:
            self._workflow.await_checkpoint(AWAIT_INPUTS)
        plan = self._session.make_plan()
        self._submissions.update(plan)
        return plan

    def _plan_with(self, id: str) -> Plan:
        """Return the plan, completed if it lacks this job. Snakemake is asked to measure the archives first."""
        plan = self._plan()
        if id not in plan.jobs.by_id and not self._is_complete:
            if plan.input.unmeasured:
                self._workflow.await_checkpoint(SIZES)
            with self._session.user_imports.visible():
                plan.complete()
            self._is_complete = True
            self._submissions.update(plan)
        return plan

    def _single_inputs(self, rule: str) -> list[str]:
        if self._workflow.is_deleting_output:  # that must work when the input is gone, too
            return self._upstream
        try:
            inputs, is_current = self._planned_inputs(rule)
        except (ShardsmithError, OSError) as error:
            self._run.error = f"Error: {describe(error) if isinstance(error, OSError) else error}"
            if not self._run.has_started:
                sys.exit(self._run.error)
            # The rule's job reports it. An exception here would end the host's running jobs, with a traceback.
            inputs, is_current = [], False
        if not is_current:
            self._workflow.graph.force(self.paths.marker(rule))
        # With the upstream files among them, Snakemake keeps those that are temporary until we have read them.
        return [*inputs, *self._upstream]

    def _planned_inputs(self, rule: str) -> tuple[list[str], bool]:
        """Return the inputs of a rule with one job, and whether its marker belongs to the current plan."""
        if rule == SIZES:
            return self._plan().input.unmeasured, not self._plan().input.unmeasured
        id = self._id_of(rule)
        inputs = self._plan_with(id).inputs(id)
        try:
            is_current = Path(self.paths.marker(rule)).read_bytes() == Path(self._file_of(id)).read_bytes()
        except FileNotFoundError:
            is_current = False
        return inputs, is_current and all(map(os.path.exists, inputs))

    def _id_of(self, rule: str) -> str:
        return self._plan().index_id if rule == INDEX.name else self._plan().tokenizer_id

    def _file_of(self, id: str, key: str = "main") -> str:
        return self._session.cache.path(self._plan_with(id).jobs.by_id[id].file(key))

    def _publish_command(self, rule: str) -> str:
        """Run the job of `index` or `tokenizer`, and copy its files to the fixed paths that the rule declares."""
        if self._run.error or self._workflow.is_deleting_output or not self._workflow.is_controller:
            return "false"
        id = self._id_of(rule)
        job = self._job_command(self._plan_with(id).jobs.message(id))
        keep_log = shlex.join(["cp", "--", self.paths.log(rule, id), self.paths.single_log(rule)])
        copies = [(self._file_of(id, "page"), self.paths.page)] if rule == INDEX.name else []
        copies.append((self._file_of(id), self.paths.marker(rule)))
        lines = [f"{job} || {{ status=$?; {keep_log} 2> /dev/null || true; exit $status; }}"]
        return "\n".join([*lines, *(shlex.join(["cp", "--", *copy]) for copy in copies)])

    # Hooks

    def _before_graph(self) -> None:
        """Prepare the run. All rules and the executor are known, and Snakemake has not looked at files or locks."""
        workflow, graph, marker = self._workflow, self._workflow.graph, self.paths.marker(INDEX.name)
        if not workflow.is_controller:
            return
        self._published_targets = graph.alias(self.paths.published(), marker)
        if not all(map(os.path.exists, self._published_targets)):
            graph.force(marker)
        others = [other.paths for other in workflow.shared.values() if other is not self]
        try:
            with self._session.user_imports.visible():
                self._upstream = upstream.connect(graph, self._session.config, self.paths, others)
        except ShardsmithError as error:  # a run that has no need of the data set may go on
            self._upstream_error = error
        if not workflow.is_executing:
            return
        tuning.for_many_jobs(workflow)
        if workflow.is_dry_run:
            return
        slurm.repair_plugin(workflow)
        self._submissions.prepare()
        workflow.add_hooks(self._start, self._succeed, workflow.cancel_scheduler_timers)
        _clear_after_dead_run(self._run.output)

    def _after_graph(self) -> None:
        with without_traceback():
            if self._workflow.is_deleting_output and any(job.rule == INDEX.name for job in self._session.jobs()):
                delete_output(self._session, dry_run=self._workflow.is_dry_run)
            if self._workflow.is_touching and not all(job.is_reused for job in self._session.jobs()):
                raise ShardsmithError(
                    f"--touch cannot mark {self._session.config.output} as up to date: Shardsmith tells that by "
                    "fingerprints of the input and the config, not by times. Nothing was touched. "
                    "Run without --touch, or name targets that do not need the data set."
                )

    def _start(self) -> None:
        self._session.start()
        with without_traceback():
            saved_jobs.retire(self._run.output)
            self._submissions.start(self._run.plan)

    def _succeed(self) -> None:
        saved_jobs.retire(self._run.output)
        self._workflow.cancel_scheduler_timers()
        is_published = any(job.rule == INDEX.name and job.is_done for job in self._session.jobs())
        if is_published and (missing := [path for path in self._published_targets if not os.path.exists(path)]):
            self._run.error = f"Error: the data set has no {missing[0]}. {self.paths.manifest} lists what it has."
            sys.exit(1)


def _clear_after_dead_run(output: Path) -> None:
    """Remove Snakemake's stale locks and old cluster jobs, if no live run holds our lock."""
    if saved_jobs.any_left(output) or locks.on_output(output):
        with suppress(ShardsmithError), lock.exclusive(output) as is_held:
            if is_held:
                saved_jobs.retire(output)
                for file in locks.on_output(output):
                    file.unlink(missing_ok=True)
