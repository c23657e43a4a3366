"""The index job's work for the reader: the warnings, and report.html."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from shardsmith.dataset.index import Row
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.rules import RULES
from shardsmith.report import costs, page, warnings
from shardsmith.report.report import Report
from shardsmith.report.spelling import Speller
from shardsmith.report.summary import Summary
from shardsmith.steps.publish.publication import Publication

if TYPE_CHECKING:
    from shardsmith.steps.publish.step import Index


def make_page(
    job: JobContext,
    spec: Index,
    publication: Publication,
    rows: list[Row],
    manifest: dict[str, Any],
) -> bytes:
    summary = Summary(manifest, rows, publication.accounts, publication.test_sets, spec.reasons, publication.seen)
    speller = Speller(publication.model, summary.tokenizer) if publication.model else None
    report = Report(summary, job.cache.root, speller, [contribution.masked for contribution in spec.contributions])
    for contribution in spec.contributions:
        contribution.report(report, job)
    report.warn(*warnings.of(summary))
    for warning in report.warnings:
        job.say(warning)
    name = os.path.basename(os.path.abspath(job.destination))
    content = page.render(name, report, _costs(job, spec)).encode()
    with job.draft(job.file("page")) as copy:  # for `snakemake --report`, wherever the data set is
        copy.write_bytes(content)
    return content


def _costs(job: JobContext, spec: Index) -> dict[str, costs.Cost]:
    """Return the costs in the order of the workflow, with this job as far as it has come."""
    rules = costs.by_rule(job.path(costs.FOLDER), set(spec.jobs) - {job.id})
    rules.setdefault(job.rule, costs.Cost()).add(costs.seconds_so_far(), costs.peak_memory())
    return {rule: rules[rule] for rule in RULES if rule in rules}
