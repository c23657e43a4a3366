"""What the report and `inspect --dropped` need to know of the sets that count as seen. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.engine.step import Contribution

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication


@dataclass(frozen=True)
class SeenParts(Contribution):
    listing: str
    """Has for each part its id, the name of its set, and the result of the task that hashed it."""
    paths: list[str]
    reasons: list[str]

    def add_to(self, publication: Publication, job: JobContext) -> None:
        from shardsmith.report import origins

        ids, names, results = zip(*job.load(self.listing), strict=True)
        reports = [("seen", name, job.load(result).metrics[0]) for name, result in zip(names, results, strict=True)]
        for id, account in zip(ids, origins.accounts(reports), strict=True):
            publication.seen |= {str(id): account.origins} if account.origins else {}

    def report(self, report: Report, job: JobContext) -> None:
        if not any(report.summary.total_of("dropped", reason) for reason in self.reasons):
            report.warn(
                f"`dedup` found none of the records in {', '.join(self.paths)}. If you expected some, check that "
                "both sides have the same field, and that no earlier step has edited it on one side only."
            )
