"""Gathers the results of all pack tasks, publishes the data set, and clears the cache of what is outdated."""

import json
import os
from functools import cache, partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith import __version__
from shardsmith.core import schemas
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import scratch_path, write_whole
from shardsmith.dataset import index, manifest, origin, provenance, stamps
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.publish import PAGE, publish
from shardsmith.pipeline import specs
from shardsmith.pipeline.cache import Receipt, without_attempt
from shardsmith.pipeline.context import JobContext
from shardsmith.pipeline.steps.report import make_page
from shardsmith.pipeline.tasks import Result
from shardsmith.report import drops, origins
from shardsmith.report.origins import Account

REJECTED = "rejected.jsonl"


def run(job: JobContext, spec: specs.Publish) -> None:
    storage = job.cache.storage

    @cache
    def result(name: str) -> Result:
        loaded: Result = job.load(name)
        return loaded

    accounts = origins.accounts([(own.split, own.source, result(own.result).metrics[own.place]) for own in spec.shares])
    test_sets = []
    if spec.test_sets:
        named = zip(spec.test_sets.names, result(spec.test_sets.result).metrics, strict=True)
        test_sets = origins.accounts([("test", name, metrics) for name, metrics in named])
    parts = [
        PackedPart(
            split=share.split,
            source=share.source,
            counts=account.metrics.counts,
            size=Size(account.metrics.records, account.metrics.tokens),
            shards={format: result(name).written.shards for format, name in share.shards.items()},
        )
        for share, account in zip(spec.shares, accounts, strict=True)
    ]
    merged = {
        split: {format: result(name).written.shards for format, name in names.items()}
        for split, names in spec.merged.items()
    }
    about, extras = _description(job, spec, accounts)
    storage.survey()
    names = [name for own in (*(share.shards for share in spec.shares), *spec.merged.values()) for name in own.values()]
    _require_sound(job, {name: result(name) for name in names})
    content = publish(
        storage,
        parts,
        schemas.decode(str(result(spec.shares[-1].result).written.schema)),
        spec.formats,
        about,
        merged,
        extras,
        page=partial(make_page, job, spec, accounts, test_sets),
        private={origin.NAME: origin.encode(without_attempt(job.id))},
        is_repair=origin.REPAIRING in os.environ,
    )

    # Until the switch, `inspect` needed the earlier map.
    write_whole(job.output / origins.MAP, origins.encode_map(accounts, content), job.output)
    write_whole(job.output / drops.MAP, drops.encode_map(accounts, test_sets, content), job.output)
    if storage.location != job.output:
        # The run's last lines are made from this copy.
        write_whole(job.output / manifest.NAME, manifest.encode(content), job.output)
    job.cache.prune({*spec.jobs, *spec.tasks}, keeps_results=spec.is_trial)
    written = [manifest.NAME, index.NAME, PAGE, *(file["path"] for file in content["files"])]
    job.save(job.file(), Receipt(stamps=stamps.of_published(storage, written), publishes=True))


def _require_sound(job: JobContext, packed: dict[str, Result]) -> None:
    """The shards that an earlier run left waiting were never synced, so a power loss may have torn them."""
    storage = job.cache.storage
    earlier = (own for name, own in packed.items() if not job.checksums.is_from_this_run(name))
    if damaged := stamps.discard_damaged(storage, (shard for own in earlier for shard in own.written.shards)):
        job.checksums.discard_damage()
        raise ShardsmithError(
            f"{damaged[0]}: was damaged while it waited to be published, and is now removed. "
            "Run again to have it rebuilt."
        )
    for own in packed.values():
        stamps.require_as_packed(storage, own.written.shards, own.receipt.stamps)


def _description(
    job: JobContext, spec: specs.Publish, accounts: list[Account]
) -> tuple[dict[str, Any], dict[str, Path]]:
    """What the manifest says of how the data set was made, and the files that go with that."""
    versions = {"shardsmith": __version__, "numpy": np.__version__, "pyarrow": pa.__version__}
    tokenizer, extras = None, dict[str, Path]()
    infos = [own.metrics.tokenizer for own in accounts if own.metrics.tokenizer]
    # Conversations get no BOS or EOS from us, so a source that does is the one to tell of.
    if spec.model and (info := max(infos, key=lambda own: own.added["eos"] is not None, default=None)):
        tokenizer = {
            **spec.model.describe(job.cache.root),
            "library": info.library,
            "engine": info.engine,
            "vocab_size": max(own.vocab_size for own in infos),  # A source may lack tokens that were added since.
            **{f"{role}_id": id for role, id in info.own_ids.items()},
            "added": info.added,
        }
        versions |= info.versions
        extras |= spec.model.files(job.cache.root, job.output)
        extras |= {f"tokenizer/{name}": Path(path) for name, path in spec.templates.items()}
    if spec.config["on_error"] == "skip":
        extras[REJECTED] = _list_rejected(job, accounts)
    extras[provenance.NAME] = scratch_path(job.output)
    inputs = provenance.write_inputs(starmap(provenance.InputFiles, job.load(spec.inputs)), extras[provenance.NAME])
    about: dict[str, Any] = {"config": spec.config, "versions": versions, "tokenizer": tokenizer, "inputs": inputs}
    if spec.quotas:
        figures = "asked", "available", "achieved"
        about["mixture"] = {
            name: {key: getattr(own, key) for key in figures} for name, own in job.load(spec.quotas).items()
        }
    return about | ({"classes": spec.classes} if spec.classes else {}), extras


def _list_rejected(job: JobContext, accounts: list[Account]) -> Path:
    path = scratch_path(job.output)
    with path.open("w", encoding="ascii") as file:
        for account in accounts:
            for rejected in account.rejected(job.cache.root):
                print(json.dumps(rejected._asdict()), file=file)
    return path
