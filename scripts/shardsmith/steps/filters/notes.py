"""Has the last job report on the filters. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.engine.step import Contribution

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report


@dataclass(frozen=True)
class FilterNotes(Contribution):
    def report(self, report: Report, job: JobContext) -> None:
        from shardsmith.steps.filters.report import add_to

        add_to(report)
