"""Gathers the receipts of all pack jobs into the index and the manifest, and clears the cache of what is outdated."""

import json
import os
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith import __version__
from shardsmith.core import schemas
from shardsmith.core.files import scratch_path, write_whole
from shardsmith.dataset import index, manifest, origin, provenance, stamps
from shardsmith.dataset.publish import PAGE, publish
from shardsmith.pipeline.plan.cache import without_attempt
from shardsmith.pipeline.steps import models
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.report import make_page, write_origins
from shardsmith.storage.receipts import PackedPart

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
    merged = {
        split: {format: load(name)["shards"][0] for format, name in names.items()}
        for split, names in spec["merged"].items()
    }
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
    receipts += [name for names in spec["merged"].values() for name in names.values()]
    storage.survey()
    for receipt in map(load, dict.fromkeys(receipts)):
        stamps.require_as_packed(storage, chain(*receipt["shards"]), receipt["stamps"])
    content = publish(
        storage,
        parts,
        schema,
        spec["formats"],
        about,
        merged,
        extras,
        page=partial(make_page, job, reports),
        private={origin.NAME: origin.encode(without_attempt(job.id))},
        is_repair=origin.REPAIRING in os.environ,
    )

    write_origins(job, reports, content)
    if storage.location != job.output:
        # The run's last lines are made from this copy.
        write_whole(job.output / manifest.NAME, manifest.encode(content), job.output)
    job.cache.prune(set(spec["live"]))
    written = [manifest.NAME, index.NAME, PAGE, *(file["path"] for file in content["files"])]
    job.save({"stamps": stamps.of_published(storage, written), "publishes": True})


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
