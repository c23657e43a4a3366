"""Puts the most removed lines or substrings into the report. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith.engine.step import Contribution

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report

SHOWN = 20


@dataclass(frozen=True)
class MostRemoved(Contribution):
    step: str
    """The step with its settings."""
    piece: str
    tallies: str
    """A listing of each part's counts of what was removed."""

    def report(self, report: Report, job: JobContext) -> None:
        from shardsmith.steps.repeats import tally

        rows, total = tally.most_removed(list(map(job.path, job.load(self.tallies))), SHOWN)
        rows = [row._replace(text=report.masked(row.text)) for row in rows]
        template = Path(__file__).with_name("removed.html.jinja")
        report.add_section(template, step=self.step, piece=self.piece, rows=rows, total=total, shown=tally.SHOWN_BYTES)
