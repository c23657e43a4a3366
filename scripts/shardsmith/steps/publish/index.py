"""Gathers the results of all pack tasks, publishes the data set, and clears the cache of what is outdated."""

from __future__ import annotations

import json
import os
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from shardsmith import __version__
from shardsmith.core import schemas
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import scratch_path, write_whole
from shardsmith.dataset import card_file, index, manifest, origin, stamps
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.publish import PAGE, publish
from shardsmith.engine.cache import Receipt, without_attempt
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.tasks import Result
from shardsmith.report import drops, origins
from shardsmith.report.origins import Account
from shardsmith.steps.publish.publication import Publication
from shardsmith.steps.publish.report_page import make_page

if TYPE_CHECKING:
    from shardsmith.steps.publish.step import Index


def run(job: JobContext, spec: Index) -> None:
    storage = job.cache.storage

    @cache
    def result(name: str) -> Result:
        loaded: Result = job.load(name)
        return loaded

    accounts = origins.accounts(
        [(part.split, part.source, result(part.result).metrics[part.place]) for part in spec.parts]
    )
    parts = [
        PackedPart(
            split=part.split,
            source=part.source,
            counts=account.metrics.counts,
            size=Size(account.metrics.records, account.metrics.tokens),
            shards={format: result(name).written.shards for format, name in part.shards.items()},
        )
        for part, account in zip(spec.parts, accounts, strict=True)
    ]
    merged = {
        split: {format: result(name).written.shards for format, name in names.items()}
        for split, names in spec.merged.items()
    }
    publication = _publication(job, spec, accounts)
    storage.survey()
    names = [
        name
        for by_format in (*(part.shards for part in spec.parts), *spec.merged.values())
        for name in by_format.values()
    ]
    _require_sound(job, {name: result(name) for name in names})
    content = publish(
        storage,
        parts,
        schemas.decode(str(result(spec.parts[-1].result).written.schema)),
        spec.formats,
        publication.manifest,
        merged,
        publication.files,
        page=partial(make_page, job, spec, publication),
        private={origin.NAME: origin.encode(without_attempt(job.id))},
        is_repair=origin.REPAIRING in os.environ,
        steps=spec.steps,
    )

    # Until the switch, `inspect` needed the earlier map.
    write_whole(job.output / origins.MAP, origins.encode_map(accounts, content), job.output)
    matched = drops.matched_parts(accounts, publication.test_sets, publication.seen)
    write_whole(job.output / drops.MAP, drops.encode_map(accounts, matched, content), job.output)
    if storage.location != job.output:
        # The run's last lines are made from this copy.
        write_whole(job.output / manifest.NAME, manifest.encode(content), job.output)
    job.cache.prune({*spec.jobs, *spec.tasks}, keeps_results=publication.is_trial)
    written = [manifest.NAME, index.NAME, PAGE, *(file["path"] for file in content["files"])]
    if storage.stamp(card_file.NAME):  # Also a user's, so that the card comes back once that is gone.
        written.append(card_file.NAME)
    job.save(job.file(), Receipt(stamps=stamps.of_published(storage, written), publishes=True))


def _require_sound(job: JobContext, packed: dict[str, Result]) -> None:
    """The shards that an earlier run left waiting were never synced, so a power loss may have torn them."""
    storage = job.cache.storage
    earlier = (packing for name, packing in packed.items() if not job.checksums.is_from_this_run(name))
    if damaged := stamps.discard_damaged(storage, (shard for packing in earlier for shard in packing.written.shards)):
        job.checksums.discard_damage()
        raise ShardsmithError(
            f"{damaged[0]}: was damaged while it waited to be published, and is now removed. "
            "Run again to have it rebuilt."
        )
    for packing in packed.values():
        stamps.require_as_packed(storage, packing.written.shards, packing.receipt.stamps)


def _publication(job: JobContext, spec: Index, accounts: list[Account]) -> Publication:
    versions = {"shardsmith": __version__, "numpy": np.__version__, "pyarrow": pa.__version__}
    publication = Publication(accounts, {"config": spec.config, "versions": versions, "tokenizer": None})
    for contribution in spec.contributions:
        contribution.add_to(publication, job)
    if spec.config["on_error"] == "skip":
        publication.files[drops.REJECTED] = _list_rejected(job, accounts)
    return publication


def _list_rejected(job: JobContext, accounts: list[Account]) -> Path:
    path = scratch_path(job.output)
    with path.open("w", encoding="ascii") as file:
        for account in accounts:
            for rejected in account.rejected(job.cache.root):
                print(json.dumps(rejected._asdict()), file=file)
    return path
