"""Gives the manifest the names of the classes, and the report what `Census` has counted. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.engine.step import Contribution

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication


@dataclass(frozen=True)
class StoredRecords(Contribution):
    classes: dict[str, list[str]]
    """By source."""
    label: str | None
    """The column by which the records were counted."""

    def add_to(self, publication: Publication, job: JobContext) -> None:
        if self.classes:
            publication.manifest["classes"] = publication.manifest.get("classes", {}) | self.classes

    def report(self, report: Report, job: JobContext) -> None:
        from shardsmith.steps.store.report import add_to

        add_to(report, self.label)
