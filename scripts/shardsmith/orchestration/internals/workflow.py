"""A typed view of Snakemake's `Workflow`."""

import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shardsmith.orchestration.internals import wrap
from shardsmith.orchestration.internals.graph import Graph


def include_with_default_target(workflow: Any, snakefile: str) -> None:
    """Include a Snakefile and take over its default target, which a plain `include:` would not do."""
    workflow.include(snakefile, overwrite_default_target=True)


class Workflow:
    """Create it while our Snakefile is parsed: only then does Snakemake know which module it is in."""

    def __init__(self, workflow: Any, checkpoints: Any) -> None:
        self.raw, self._checkpoints, self._modifier = workflow, checkpoints, workflow.modifier
        self.graph = Graph(workflow)
        self.is_module = not self._modifier.is_main_snakefile()
        self.namespaces: list[str | None] = [modifier.namespace for modifier in workflow.modifier_stack]
        self.shared: dict[str, Any] = vars(workflow).setdefault("shardsmith_modules", {})
        """The same dictionary for all our modules in a workflow."""
        self.folder = Path.cwd()
        """The working directory of the jobs."""
        self.is_deleting_output = self._is_dry_deletion = False

    # Parsing

    @property
    def has_given_config(self) -> bool:
        """Whether the command line or a `module` statement supplies the config."""
        return bool(self.raw.overwrite_configfiles or self._modifier.skip_configfile)

    @property
    def given_config_files(self) -> list[str]:
        """The files of `--configfile`. If we are a module, they are the host's and are not listed."""
        return [] if self.is_module else list(self.raw.overwrite_configfiles)

    @property
    def config_files(self) -> list[str]:
        return [] if self.is_module else list(self.raw.configfiles)

    def current_folder(self) -> Path:
        """Return the folder of the file that is being parsed."""
        return Path(self.raw.current_basedir.get_path_or_uri(secret_free=True))

    def moves_path(self, path: str) -> bool:
        """Return whether the module's `prefix` applies to the path."""
        return bool(self._modifier.modify_path(path) != path)

    # What kind of process this is

    @property
    def is_controller(self) -> bool:
        """Whether the user started this Snakemake."""
        return bool(self.raw.is_main_process)

    @property
    def is_cluster_job(self) -> bool:
        return bool(self.raw.remote_exec)

    @property
    def is_subprocess(self) -> bool:
        return bool(self.raw.subprocess_exec)

    @property
    def is_executing(self) -> bool:
        """Whether there is an executor. `--dag`, `--report` and the like build the graph without one."""
        return self.raw.executor_plugin is not None

    @property
    def is_dry_run(self) -> bool:
        return bool(self.raw.dryrun or self._is_dry_deletion)

    @property
    def is_touching(self) -> bool:
        return bool(self.raw.touch)

    @property
    def uses_cluster(self) -> bool:
        return bool(self.raw.non_local_exec)

    @property
    def uses_conda(self) -> bool:
        return any(method.name == "CONDA" for method in self.raw.deployment_settings.deployment_method)

    @property
    def has_scheduler(self) -> bool:
        return self.raw.scheduler is not None

    @property
    def cores(self) -> int | None:
        """The value of `--cores`, if that sets a bound."""
        cores = self.raw.resource_settings.cores
        return None if cores in (None, sys.maxsize) else int(cores)

    @property
    def slots(self) -> int | None:
        """How many jobs of one core can run at once, if there is a bound."""
        if self.is_executing and not self.is_dry_run and self.uses_cluster:
            return None if self.raw.nodes in (None, sys.maxsize) else int(self.raw.nodes) * (self.cores or 1)
        return self.cores

    @property
    def keeps_going(self) -> bool:
        return bool(self.raw.execution_settings and self.raw.execution_settings.keep_going)

    def limit_cores(self, cores: int) -> None:
        self.raw.global_resources["_cores"] = cores

    def limit_by_default(self, resource: str, amount: int) -> None:
        """Act as `--resources` does, unless that has named the resource."""
        if self.raw.global_resources.get(resource).value is None:
            self.raw.register_resource(resource, amount)

    def target_ids(self) -> list[str]:
        """Return the wildcard `id` of each job that this cluster job was told to run."""
        return [job.wildcards_dict.get("id", "") for job in self.raw.dag_settings.target_jobs]

    def log_files(self) -> list[str]:
        return list(self.raw.logger_manager.get_logfile())

    # Running

    def around_graph_building(self, before: Callable[[], None], after: Callable[[], None]) -> None:
        """Call the two functions when all Snakefiles are parsed, before and after the graph of jobs is built."""

        def build(original: Callable[[], None]) -> None:
            self.folder = Path.cwd()
            before()
            original()
            after()

        def delete(original: Callable[..., None], only_temp: bool, dryrun: bool) -> None:
            self.is_deleting_output, self._is_dry_deletion = not only_temp, dryrun
            original(only_temp=only_temp, dryrun=dryrun)

        wrap(self.raw, "_build_dag", build)
        wrap(self.raw, "delete_output", delete)

    def await_checkpoint(self, name: str) -> None:
        """Within an input function: have Snakemake call it again once the checkpoint has run, unless it has."""
        getattr(self._checkpoints, name).get()

    def add_hooks(self, start: Callable[[], None], success: Callable[[], None], error: Callable[[], None]) -> None:
        """Run these before the hooks of the main Snakefile. Snakemake never calls a module's own hooks."""
        for name, ours in ("_onstart", start), ("_onsuccess", success), ("_onerror", error):
            wrap(self.raw, name, lambda theirs, log, ours=ours: (ours(), theirs(log)))

    def keep_group_together(self, group: str) -> None:
        """Have a group submitted as one. Snakemake would submit each connected part of it by itself."""
        settings = self.raw.group_settings
        if group not in settings.group_components:
            settings.group_components = {**settings.group_components, group: sys.maxsize}

    def cancel_scheduler_timers(self) -> None:
        """Cancel the timers that a rate limit leaves, which would hold up the exit. The host's timers stay."""
        scheduler = type(self.raw.scheduler).__module__
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer) and getattr(thread.function, "__module__", None) == scheduler:
                thread.cancel()
