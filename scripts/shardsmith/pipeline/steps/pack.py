"""Writes each of its feeds as a shard, or all feeds of a split as one merged shard.

The receipt has the `shards` and `reports` of the feeds, in their order, and the `stamps` of all files.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from shardsmith.core import schemas
from shardsmith.core.files import canonical, write_whole
from shardsmith.dataset import shards, stamps
from shardsmith.pipeline.plan.cache import attempt_before
from shardsmith.pipeline.plan.jobs import STEPS
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.feeds import Feed, open_feed
from shardsmith.storage.receipts import Shard

Receipt = dict[str, Any]


def run(job: Context) -> None:
    feeds = [open_feed(job, feed) for feed in job.spec["feeds"]]
    receipt = _pack_each(job, feeds) if job.spec["names"] else _pack_merged(job, feeds)
    job.save({**receipt, "schema": schemas.to_json(feeds[0].schema)})


def _pack_merged(job: Context, feeds: list[Feed]) -> Receipt:
    blocks = (block for feed in feeds for block in feed.blocks())
    place = job.spec["format"], job.spec["options"], job.cache.storage, job.spec["split"]
    packed = shards.pack_merged(blocks, feeds[0].schema, *place)
    return {"shards": [packed], "reports": [feed.report for feed in feeds], "stamps": _stamps(job, packed)}


def _pack_each(job: Context, feeds: list[Feed]) -> Receipt:
    """A feed is skipped if its shards are as an interrupted or earlier attempt left them."""
    spec, so_far = job.spec, f"unfinished/{job.id}.json"
    place = spec["format"], spec["options"], job.cache.storage, spec["split"]
    earlier = list(_earlier_receipts(job, so_far)) if len(feeds) > 1 else []
    receipt: Receipt = {"shards": [], "reports": [], "stamps": {}}
    for number, (feed, name) in enumerate(zip(feeds, spec["names"], strict=True)):
        if sound := next((old for old in earlier if _stands(job, old, number)), None):
            packed, report = sound["shards"][number], sound["reports"][number]
        else:
            packed, report = shards.pack(feed.blocks(), feed.schema, *place, *name), feed.report
        receipt["shards"].append(packed)
        receipt["reports"].append(report)
        receipt["stamps"] |= _stamps(job, packed)
        if not sound and number + 1 < len(feeds):
            write_whole(job.path(so_far), canonical(receipt).encode(), job.output)
    job.path(so_far).unlink(missing_ok=True)
    return receipt


def _earlier_receipts(job: Context, so_far: str) -> Iterator[Receipt]:
    for name in so_far, STEPS[job.step].outputs["main"].format(id=attempt_before(job.id)):
        with suppress(FileNotFoundError, ValueError):
            yield job.load(name)


def _stands(job: Context, receipt: Receipt, number: int) -> bool:
    if number >= len(receipt["shards"]):
        return False
    paths = (file["path"] for shard in receipt["shards"][number] for file in shard["files"])
    return job.cache.checker.hold({path: receipt["stamps"][path] for path in paths})


def _stamps(job: Context, packed: list[Shard]) -> stamps.Stamps:
    return stamps.of_shards(job.cache.storage, packed)
