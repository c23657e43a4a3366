"""Puts a mixture's figures into the manifest and the report. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.engine.step import Contribution

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication


@dataclass(frozen=True)
class Quotas(Contribution):
    file: str

    def add_to(self, publication: Publication, job: JobContext) -> None:
        figures = "asked", "available", "achieved"
        publication.manifest["mixture"] = {
            name: {key: getattr(quota, key) for key in figures} for name, quota in job.load(self.file).items()
        }

    def report(self, report: Report, job: JobContext) -> None:
        from shardsmith.steps.mixture.report import add_to

        add_to(report)
