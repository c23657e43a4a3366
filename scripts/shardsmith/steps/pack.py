"""Writes one feed as a shard, or all feeds of a split as one LMDB database."""

from shardsmith.steps.context import Context
from shardsmith.steps.feeds import open_feed
from shardsmith.store import schemas, shards


def run(job: Context) -> None:
    spec, storage = job.spec, job.cache.storage
    feeds = [open_feed(job, feed) for feed in spec["feeds"]]
    blocks, schema = (block for feed in feeds for block in feed.blocks()), feeds[0].schema
    if spec["name"]:
        packed = shards.pack(blocks, schema, spec["format"], spec["options"], storage, spec["split"], *spec["name"])
    else:
        packed = shards.pack_merged(blocks, schema, spec["options"], storage, spec["split"])
    job.save(
        {
            "shards": packed,
            "schema": schemas.to_json(schema),
            "reports": [feed.report for feed in feeds],
            "stamps": job.cache.stamps(file["path"] for shard in packed for file in shard["files"]),
        }
    )
