"""The index job's work for the reader: the warnings, and report.html."""

import os
from typing import Any

from shardsmith.dataset.index import Row
from shardsmith.pipeline import specs
from shardsmith.pipeline.context import JobContext
from shardsmith.pipeline.rules import STEPS
from shardsmith.report import costs, page, warnings
from shardsmith.report.origins import Account
from shardsmith.report.summary import Summary


def make_page(
    job: JobContext,
    spec: specs.Publish,
    accounts: list[Account],
    test_sets: list[Account],
    rows: list[Row],
    manifest: dict[str, Any],
) -> bytes:
    summary = Summary(manifest, rows, accounts, test_sets)
    for warning in warnings.of(summary):
        job.say(warning)
    model = spec.model.stored(job.cache.root).path if spec.model else None
    name = os.path.basename(os.path.abspath(job.destination))
    content = page.render(name, summary, _costs(job, spec), job.cache.root, model).encode()
    with job.draft(job.file("page")) as copy:  # for `snakemake --report`, wherever the data set is
        copy.write_bytes(content)
    return content


def _costs(job: JobContext, spec: specs.Publish) -> dict[str, costs.Stage]:
    """In the order of the workflow, with this job as far as it has come."""
    steps = costs.by_step(job.path(costs.FOLDER), set(spec.jobs) - {job.id})
    steps.setdefault(job.step, costs.Stage()).add(costs.seconds_so_far(), costs.peak_memory())
    return {step: steps[step] for step in STEPS if step in steps}
