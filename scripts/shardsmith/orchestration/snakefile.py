"""What the Snakefile calls while it is parsed.

The Snakemake that the user starts is the controller: it makes the plan. On a cluster each submission parses the
Snakefile again, as a worker. A worker does not plan, for that would list the input again and might come to other ids.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shardsmith.core.errors import without_traceback
from shardsmith.core.files import fingerprint
from shardsmith.orchestration.display import Display
from shardsmith.orchestration.internals import tuning
from shardsmith.orchestration.internals.workflow import Workflow
from shardsmith.orchestration.provider import JobProvider


class Snakefile:
    """Our Snakefile, as the main one or as a module of a host workflow."""

    def __init__(self, workflow: Any, checkpoints: Any) -> None:
        self._workflow = Workflow(workflow, checkpoints)
        # This environment variable holds the path of the saved jobs. Each module has its own.
        self._variable = f"SHARDSMITH_PLAN_{fingerprint(self._workflow.namespaces)}"
        self._is_worker = self._workflow.is_cluster_job and self._variable in os.environ

    def default_config(self) -> str | None:
        """Return the file to load if no config is given. `--configfile` replaces it; Snakemake would merge them."""
        if self._is_worker or self._workflow.has_given_config:
            return None
        from shardsmith.orchestration.configs import default_config

        return default_config(self._workflow.current_folder().parent.parent)

    def jobs(self, config: Any, make_display: Callable[[], Display]) -> JobProvider:
        """Return the provider of the jobs. A module is parsed once per `use rule`, and always gets the same one."""
        providers = self._workflow.shared
        if self._variable not in providers:
            if not self._workflow.is_module:
                tuning.collect_garbage_seldom()
            with without_traceback():
                providers[self._variable] = self._new_provider(config, make_display)
        provider: JobProvider = providers[self._variable]
        return provider

    def _new_provider(self, config: Any, make_display: Callable[[], Display]) -> JobProvider:
        if self._is_worker:
            from shardsmith.orchestration.worker import Worker

            return Worker(self._workflow, Path(os.environ[self._variable]))
        from shardsmith.orchestration.controller import Controller

        return Controller(self._workflow, config, make_display, self._variable)
