"""Stores a trained classifier with the data set, and reports how well it did. Cheap to import."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith.engine.step import Contribution

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication

MODEL, TEST = "model.bin", "test.json"
"""Files in the folder of the job that trains."""
_WEAK = 0.65


@dataclass(frozen=True)
class Side:
    """Counts of the liked documents, or of the corpus's."""

    trained: int
    held_out: int
    right: int
    """The held-out documents that were put on this side."""


@dataclass(frozen=True)
class TrainedClassifier(Contribution):
    column: str
    like: list[str]
    folder: str

    def add_to(self, publication: Publication, job: JobContext) -> None:
        liked, corpus = job.load(f"{self.folder}/{TEST}")
        names = (f"classifiers/{self.column}{f'-{number}' * (number > 1)}.bin" for number in count(1))
        path = next(name for name in names if name not in publication.files)  # Each source may train its own.
        publication.files[path] = job.path(f"{self.folder}/{MODEL}")
        publication.manifest.setdefault("classifiers", []).append(
            {
                "column": self.column,
                "like": self.like,
                "path": path,
                "accuracy": (liked.right / liked.held_out + corpus.right / corpus.held_out) / 2,
                "liked": asdict(liked),
                "corpus": asdict(corpus),
            }
        )

    def report(self, report: Report, job: JobContext) -> None:
        """The first of a run's classifiers reports them all."""
        template, classifiers = (
            Path(__file__).with_name("classifiers.html.jinja"),
            report.summary.manifest["classifiers"],
        )
        if any(section.template == template for section in report.sections):
            return
        report.add_section(template, classifiers=classifiers)
        report.warn(
            *(
                f"The classifier of `{one['column']}` is right on {one['accuracy']:.0%} of held-out documents, where "
                "chance gives 50%, so its score says little. Give `like` more documents, or ones that differ more from "
                "the corpus."
                for one in classifiers
                if one["accuracy"] < _WEAK
            )
        )
