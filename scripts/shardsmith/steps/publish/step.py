"""Plans the job that publishes the data set. Cheap to import."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.specs import PartResult, Work
from shardsmith.engine.step import Contribution, Planner, Step
from shardsmith.steps.publish import INDEX, TOKENIZER

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.pipeline.config import Config


class Publish(Step):
    is_light = keeps_ids = True

    def __init__(self, config: Config) -> None:
        self._config = config
        self._reasons: dict[str, list[str]] = {}
        self._steps: dict[str, list[Step]] = {}

    def describe(self) -> None:
        return None

    def check(self, sources: Sequence[Records]) -> None:
        for records in sources:
            self._steps[records.name] = list(records.steps)
            self._reasons[records.name] = reasons = ["invalid"]
            for step in records.steps:
                # A record without a text is dropped where the text is first needed.
                reasons += [*["empty"] * (step.reads_text or step.compares_records), *step.reasons]

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        jobs, config = planner.jobs, self._config
        jobs.add(TOKENIZER, NoTokenizer(), id=jobs.id_of(TOKENIZER, planner.fingerprint))  # unless a step has made one
        id = jobs.id_of(INDEX, planner.fingerprint)
        spec = Index(
            parts=planner.results,
            merged=planner.merged,
            config=config.model_dump(mode="json", exclude={"output"}),
            formats={name: config.options_of(name) for name in config.formats},
            contributions=planner.contributions,
            reasons=self._reasons,
            steps={source: _names(steps) for source, steps in self._steps.items()},
            jobs=[*jobs.by_id, id],
            tasks=jobs.task_ids,
        )
        jobs.add(INDEX, spec, planner.awaited, id)
        return parts


def _names(steps: list[Step]) -> list[str]:
    """Return the names of those that do something in this run."""
    return [name for step in steps if step.describe() for name in step.names_in_card()]


@dataclass(frozen=True)
class Index(Work):
    parts: list[PartResult]
    """Within a split, in record order."""
    merged: dict[str, dict[str, str]]
    config: dict[str, Any]
    formats: dict[str, dict[str, Any]]
    """The options of each format, by its name."""
    contributions: list[Contribution]
    reasons: dict[str, list[str]]
    """By source, the reasons for which its steps may drop a record, in their order."""
    steps: dict[str, list[str]]
    """By source, the names of its steps."""
    jobs: list[str]
    tasks: list[str]
    """The ids of the run's jobs and tasks. The cache is cleared of all others."""

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.publish import index

        index.run(job, self)


@dataclass(frozen=True)
class NoTokenizer(Work):
    def run(self, job: JobContext) -> None:
        raise ShardsmithError("The config says `tokenizer: none`, so there is none to make. Leave the target out.")
