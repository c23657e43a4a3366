"""The interface through which rules look up their jobs."""

import sys
from abc import ABC, abstractmethod

from shardsmith.orchestration.internals.workflow import Workflow
from shardsmith.orchestration.paths import Paths
from shardsmith.orchestration.sizing import Size


class JobProvider(ABC):
    """An `id` is the wildcard of a job, or the name of one of `paths.SINGLE_RULES`."""

    paths: Paths

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        self._python = "python" if workflow.uses_conda else sys.executable

    @abstractmethod
    def inputs(self, id: str) -> list[str]: ...

    @abstractmethod
    def command(self, id: str) -> str: ...

    @abstractmethod
    def size(self, id: str) -> Size: ...

    @abstractmethod
    def group(self, id: str) -> str | None:
        """The submission that the job shares with others."""
