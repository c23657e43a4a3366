"""The index job's work for the reader: the warnings, report.html, and the map of origins."""

import os
from typing import Any

from shardsmith.core.files import write_whole
from shardsmith.dataset.index import Row
from shardsmith.pipeline.plan.jobs import STEPS
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.models import model_path
from shardsmith.report import costs, page, tracing, warnings
from shardsmith.report.summary import Summary


def make_page(job: Context, reports: list[dict[str, Any]], rows: list[Row], manifest: dict[str, Any]) -> bytes:
    trails = tracing.gather(job.spec["parts"], reports)
    summary = Summary(manifest, rows, reports, trails)
    for warning in warnings.of(summary):
        job.say(warning)
    model = model_path(job, job.spec["model"]) if job.spec["model"] else None
    name = os.path.basename(os.path.abspath(job.destination))
    content = page.render(name, summary, _stages(job), job.cache.root, model).encode()
    with job.draft("page") as copy:  # for `snakemake --report`, wherever the data set is
        copy.write_bytes(content)
    return content


def write_origins(job: Context, reports: list[dict[str, Any]], manifest: dict[str, Any]) -> None:
    """For after the switch, since `inspect` needs the earlier map until then."""
    trails = tracing.gather(job.spec["parts"], reports)
    write_whole(job.output / tracing.MAP, tracing.encode_map(trails, manifest), job.output)


def _stages(job: Context) -> dict[str, costs.Stage]:
    """In the order of the workflow, with this job as far as it has come."""
    stages = costs.by_step(job.path(costs.FOLDER), set(job.spec["live"]) - {job.id})
    stages.setdefault(job.step, costs.Stage()).add(costs.seconds_so_far(), costs.peak_memory())
    return {step: stages[step] for step in STEPS if step in stages}
