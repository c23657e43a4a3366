"""Adds up the word counts of all parts."""

from shardsmith.pipeline import specs
from shardsmith.pipeline.context import JobContext
from shardsmith.tokenizers import training


def run(job: JobContext, spec: specs.MergeCounts) -> None:
    with job.draft(job.file()) as draft:
        training.merge(list(map(job.path, spec.counts)), spec.recipe, draft)
