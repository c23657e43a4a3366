"""The first pass of the shuffle, over one feed. The second is made while packing."""

from shardsmith.corpus import shuffle
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.feeds import open_feed


def run(job: Context) -> None:
    feed = open_feed(job, job.spec["feed"])
    with job.draft() as draft:
        shuffle.scatter(feed.blocks(), feed.schema, int(job.spec["seed"], 16), draft)
    feed.report["trail"]["seed"] = job.spec["seed"]
    job.save({"reports": [feed.report]}, "report")
