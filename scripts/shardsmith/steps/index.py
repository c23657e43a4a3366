"""Gathers the receipts of all pack jobs into the index and the manifest, and clears the cache of what is outdated."""

import json
from collections.abc import Iterable
from functools import cache, partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith import __version__
from shardsmith.errors import ShardsmithError
from shardsmith.files import scratch_path, write_whole
from shardsmith.plan.cache import without_attempt
from shardsmith.steps import models
from shardsmith.steps.context import Context
from shardsmith.steps.report import make_page
from shardsmith.store import index, manifest, origin, provenance, schemas
from shardsmith.store.publish import PAGE, publish
from shardsmith.store.receipts import PackedPart
from shardsmith.store.storage import Storage

REJECTED = "rejected.jsonl"


def run(job: Context) -> None:
    spec, load = job.spec, cache(job.load)
    config, storage = spec["config"], job.cache.storage
    reports = [load(name)["reports"][place] for name, place in (part["report"] for part in spec["parts"])]
    parts = [
        PackedPart(
            split=part["split"],
            source=part["source"],
            counts=report["counts"],
            size=report["size"],
            shards={format: load(name)["shards"][place] for format, (name, place) in part["receipts"].items()},
        )
        for part, report in zip(spec["parts"], reports, strict=True)
    ]
    merged = {split: load(name)["shards"][0] for split, name in spec["merged"].items()}
    schema = schemas.from_json(load(spec["parts"][-1]["report"][0])["schema"])

    versions = {"shardsmith": __version__, "numpy": np.__version__, "pyarrow": pa.__version__}
    tokenizer = None
    extras: dict[str, Path] = {}
    if spec["model"]:
        tokenizer = {**models.describe(job, spec["model"]), **reports[0]["tokenizer"]}
        versions |= tokenizer.pop("versions")
        extras |= models.model_files(job, spec["model"])
    if config["on_error"] == "skip":
        extras[REJECTED] = _list_rejected(job, reports)

    extras[provenance.NAME] = scratch_path(job.output)
    inputs = provenance.write_inputs(starmap(provenance.InputFiles, job.load(spec["inputs"])), extras[provenance.NAME])

    about = {"config": config, "versions": versions, "tokenizer": tokenizer, "inputs": inputs}
    if spec["classes"]:
        about["classes"] = spec["classes"]
    receipts = [name for part in spec["parts"] for name, _ in part["receipts"].values()]
    storage.survey()
    manifest.withdraw(storage)
    for name in dict.fromkeys([*receipts, *spec["merged"].values()]):
        _require_as_packed(storage, load(name))
    origin.write(storage, without_attempt(job.id))
    content = publish(storage, parts, schema, spec["formats"], about, merged, extras, partial(make_page, job, reports))

    written = [index.NAME, PAGE, *(file["path"] for file in content["files"])]
    if storage.location != job.output:
        # Snakemake watches this copy, so the receipt must watch the manifest itself.
        write_whole(job.output / manifest.NAME, manifest.encode(content), job.output)
        written.append(manifest.NAME)
    job.cache.prune(set(spec["live"]))
    job.save({"stamps": job.cache.stamps(written)})


def _require_as_packed(storage: Storage, receipt: dict[str, Any]) -> None:
    for file in (file for shards in receipt["shards"] for shard in shards for file in shard["files"]):
        if storage.stamp(file["path"]) != receipt["stamps"][file["path"]] and not storage.holds(file):
            raise ShardsmithError(
                f"{storage.name(file['path'])}: was changed or removed during the run. Run again to have it rebuilt."
            )


def _list_rejected(job: Context, reports: Iterable[dict[str, Any]]) -> Path:
    """A range of a file numbers its lines from its own start; the ranges before it say where that is."""
    path, before = scratch_path(job.output), 0
    with path.open("w", encoding="ascii") as file:
        for own in (report["rejected"] for report in reports if "rejected" in report):
            before *= own["continues"]
            for name, line, reason in job.load(own["list"]) if own["list"] else ():
                print(json.dumps({"file": name, "line": before + line, "reason": reason}), file=file)
            before += own["lines"]
    return path
