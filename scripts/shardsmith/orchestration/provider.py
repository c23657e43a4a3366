"""The interface through which the rule files look up their jobs."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shardsmith.core import once
from shardsmith.job import shell_command
from shardsmith.orchestration.internals.workflow import Workflow
from shardsmith.orchestration.paths import Paths
from shardsmith.orchestration.sizing import Size

OTHER_INPUTS = "others"
"""The name of the inputs that a rule file does not name, such as the files that a host workflow makes."""


class JobProvider(ABC):
    """Answers for a job by its `id`, which is its fingerprint, or the name of one of `paths.SINGLE_RULES`.

    The methods whose names end in `_of` serve as the values of a rule's directives. Their `single` is the name of a
    rule that has one job, and so no wildcard.
    """

    ID_PATTERN = r"[0-9a-f]{20}(-[0-9]+)?(\.[^/]+)?"
    """The wildcard `id` goes on with the job's file, split and format, for those who read the log or the graph."""

    paths: Paths
    _run_name: str

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        self._python = "python" if workflow.uses_conda else sys.executable

    @abstractmethod
    def inputs(self, id: str) -> Mapping[str, str | None]:
        """Return the paths that the job waits for, each with the rule of ours that feeds it, if there is one."""

    @abstractmethod
    def command(self, id: str) -> str: ...

    @abstractmethod
    def size(self, id: str) -> Size: ...

    @abstractmethod
    def group(self, id: str) -> str | None:
        """Return the name of the submission that the job shares with others."""

    def _job_command(self, message: str) -> str:
        """Return the command that runs a job. It names the run, so that a host's environment need not."""
        return f"{once.VARIABLE}={self._run_name} {shell_command(self._python, message)}"

    def inputs_of(self) -> Callable[[Any], list[str]]:
        return lambda wildcards: list(self.inputs(_id_of(wildcards)))

    def named_inputs_of(
        self, rules: Mapping[str, str | Sequence[str]], single: str | None = None
    ) -> Callable[[Any], dict[str, list[str]]]:
        """Sort a job's inputs under the names of `rules`, by the rules that make them. None is ever left out."""
        names = {rule: name for name, given in rules.items() for rule in ([given] if isinstance(given, str) else given)}

        def named_inputs(wildcards: Any) -> dict[str, list[str]]:
            found: dict[str, list[str]] = {name: [] for name in rules}
            for path, rule in self.inputs(_id_of(wildcards, single)).items():
                found.setdefault(names.get(rule or "", OTHER_INPUTS), []).append(path)
            return found

        return named_inputs

    def command_of(self, single: str | None = None) -> Callable[[Any, Any], str]:
        """Look up a job's command. Taking `output` keeps Snakemake from rerunning a job whose command has changed."""
        return lambda wildcards, output: self.command(_id_of(wildcards, single))

    def resources_of(self, single: str | None = None) -> dict[str, Callable[[Any, int], Any]]:
        """Each further attempt asks for more memory and time. A resource whose value is None is not asked for.

        Snakemake lowers `threads` to `--cores`, which on a cluster counts the jobs of a submission that run at once.
        So SLURM is told a job's cores by `cpus_per_task`.
        """
        declared = {
            "cpus_per_task": lambda wildcards, attempt: n if (n := self.threads_of(wildcards)) > 1 else None,
            "gpu": lambda wildcards, attempt: self.size(_id_of(wildcards)).gpu or None,
        }
        return {
            **({} if single else declared),
            "mem_mb": lambda wildcards, attempt: self.size(_id_of(wildcards, single)).mem_mb * attempt,
            "runtime": lambda wildcards, attempt: self.size(_id_of(wildcards, single)).minutes * attempt,
        }

    def threads_of(self, wildcards: Any) -> int:
        return self.size(_id_of(wildcards)).threads

    def submission_of(self, wildcards: Any) -> str | None:
        return self.group(_id_of(wildcards))


def _id_of(wildcards: Any, single: str | None = None) -> str:
    return single or str(wildcards.id).partition(".")[0]
