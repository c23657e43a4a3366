"""The questions that a rule asks about a job."""

import sys
from abc import ABC, abstractmethod
from typing import Any

from shardsmith.plan.names import Names
from shardsmith.scheduling.sizing import Size


class Role(ABC):
    names: Names

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        methods = workflow.deployment_settings.deployment_method
        self._python = "python" if any(method.name == "CONDA" for method in methods) else sys.executable

    @abstractmethod
    def inputs(self, id: str) -> list[str]: ...

    @abstractmethod
    def command(self, id: str) -> str: ...

    @abstractmethod
    def items(self, id: str) -> str:
        """The content of a listing."""

    @abstractmethod
    def size(self, id: str) -> Size: ...

    @abstractmethod
    def group(self, id: str) -> str | None:
        """The submission that it shares with other jobs."""

    def start(self) -> None:  # noqa: B027
        """Before the first job."""

    def end(self, succeeded: bool) -> None:  # noqa: B027
        """After the last job."""

    def _keep_together(self, group: str) -> str:
        """Snakemake would part a group into the jobs that depend on one another."""
        settings = self._workflow.group_settings
        if group not in settings.group_components:
            settings.group_components = {**settings.group_components, group: sys.maxsize}
        return group
