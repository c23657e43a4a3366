"""A typed view of Snakemake's rules and of its graph of jobs."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from shardsmith.core.files import WORK
from shardsmith.orchestration.internals import wrap


class GraphJob(NamedTuple):
    number: int
    log: str
    must_run: bool
    is_done: bool


class RuleOutput(NamedTuple):
    """An output as a rule declares it."""

    rule: str
    path: str
    is_folder: bool
    prefix: str
    """The path up to its first wildcard."""
    example: str
    """The path with a letter in place of each wildcard."""
    matches: Callable[[str], object]

    @property
    def has_wildcards(self) -> bool:
        return self.example != self.path


def is_ours(job_or_rule: Any) -> bool:
    """Return whether the log lies in our folder. The name does not tell, since a host may rename our rules."""
    return any(f"{WORK}/logs/" in str(log) for log in job_or_rule.log)


class Graph:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @property
    def has_host_rules(self) -> bool:
        """Whether a host workflow has rules of its own that run something. Ask when all Snakefiles are parsed."""
        return not all(rule.norun or is_ours(rule) for rule in self._workflow.rules)

    def jobs(self) -> Iterator[GraphJob]:
        """Yield the jobs that have a log."""
        dag = self._workflow.dag
        for job in list(dag.jobs):
            if job.log:
                yield GraphJob(dag.jobid(job), str(job.log[0]), dag.needrun(job), dag.finished(job))

    def rule_outputs(self) -> Iterator[RuleOutput]:
        from snakemake.io import WILDCARD_REGEX

        for rule in self._workflow.rules:
            for output in rule.output:
                if not output.is_storage:
                    path = WILDCARD_REGEX.sub(r"{\g<name>}", str(output))
                    prefix, example = path.partition("{")[0], WILDCARD_REGEX.sub("x", path)
                    yield RuleOutput(rule.name, path, bool(output.is_directory), prefix, example, output.match)

    def declared_inputs(self, output: str) -> list[str] | None:
        """Return the input files of the rule that makes `output`, or None if there is no such rule."""
        rule = self._rule_of(output)
        return None if rule is None else [str(file) for file in rule.expand_input({})[0]]

    def add_inputs(self, output: str, files: list[str]) -> None:
        """Give the rule that makes `output` more input files."""
        self._rule_of(output).set_input(lambda wildcards: files)

    def force(self, output: str) -> None:
        """Have the job that makes `output` run, if it is in the graph. All that depends on it runs too."""
        self._workflow.dag.forcefiles.add(output)

    def alias(self, pattern: re.Pattern[str], output: str) -> list[str]:
        """Have the job that makes `output` stand for all paths that match. Returns those that are targets.

        No rule declares these paths, so Snakemake never deletes or touches them.
        """
        dag = self._workflow.dag

        def resolve(path: str) -> str:
            if not pattern.fullmatch(path):
                return path
            is_named_by_rule = any(path in rule.output for rule in dag.output_index.match_producers(path))
            return path if is_named_by_rule else output

        targets = sorted(path for path in dag.targetfiles if resolve(path) != path)
        for paths in dag.targetfiles, dag.forcefiles, dag.untilfiles, dag.omitfiles, dag.priorityfiles:
            resolved = set(map(resolve, paths))
            paths.clear()
            paths.update(resolved)
        wrap(dag, "file2jobs", lambda original, path, **options: original(resolve(path), **options))
        return targets

    def _rule_of(self, output: str) -> Any:
        return next((rule for rule in self._workflow.rules if output in rule.output), None)
