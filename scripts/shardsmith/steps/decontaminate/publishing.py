"""Gives the test sets' counts to the report. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.engine.step import Contribution

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication


@dataclass(frozen=True)
class TestSets(Contribution):
    names: list[str]
    result: str
    """Of the task that indexed them, with a pipeline for each."""

    def add_to(self, publication: Publication, job: JobContext) -> None:
        from shardsmith.report import origins

        named = zip(self.names, job.load(self.result).metrics, strict=True)
        publication.test_sets += origins.accounts([("test", name, metrics) for name, metrics in named])

    def report(self, report: Report, job: JobContext) -> None:
        from shardsmith.steps.decontaminate.report import add_to

        add_to(report)
