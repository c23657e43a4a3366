"""Lists the input's files in the data set and the report. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.engine.step import Contribution

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication


@dataclass(frozen=True)
class InputFiles(Contribution):
    listing: str
    """Lists the files, by source and split."""
    classes: dict[str, list[str]]
    """By source, the names of the classes of images."""
    has_limit: bool

    def add_to(self, publication: Publication, job: JobContext) -> None:
        from shardsmith.core.files import scratch_path
        from shardsmith.dataset import provenance

        publication.files[provenance.NAME] = path = scratch_path(job.output)
        sets = (provenance.InputFiles(*entry) for entry in job.load(self.listing))
        publication.manifest["inputs"] = provenance.write_inputs(sets, path)
        publication.manifest |= {"classes": self.classes} if self.classes else {}
        publication.is_trial = self.has_limit

    def report(self, report: Report, job: JobContext) -> None:
        from shardsmith.steps.read.report import add_to

        add_to(report)
