"""Gathers the receipts of all pack jobs into the index and the manifest, and clears the cache of what is outdated."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith import __version__
from shardsmith.files import scratch_path
from shardsmith.steps import models
from shardsmith.steps.context import Context
from shardsmith.store import index, manifest, schemas
from shardsmith.store.publish import publish
from shardsmith.store.receipts import PackedPart

REJECTED = "rejected.jsonl"


def run(job: Context) -> None:
    spec, load = job.spec, cache(job.load)
    config = spec["config"]
    reports = [load(name)["reports"][place] for name, place in (part["report"] for part in spec["parts"])]
    parts = [
        PackedPart(
            split=part["split"],
            source=part["source"],
            counts=report["counts"],
            shards={format: load(name)["shards"] for format, name in part["receipts"].items()},
        )
        for part, report in zip(spec["parts"], reports, strict=True)
    ]
    merged = {split: load(name)["shards"] for split, name in spec["merged"].items()}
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

    about = {"config": config, "versions": versions, "tokenizer": tokenizer}
    if spec["classes"]:
        about["classes"] = spec["classes"]
    publish(job.output, parts, schema, spec["formats"], about, merged, extras)
    published = index.read_earlier(job.output)
    assert published is not None
    job.cache.prune(set(spec["live"]))
    job.save({"stamps": job.cache.stamps([index.NAME, *published.notes["own_indexes"], *extras])})
    job.conclude(_summary(job.output))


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


def _summary(output: Path) -> str:
    lines = []
    for split, totals in manifest.read(output)["splits"].items():
        figures = [f"{totals[name]:,} {name}" for name in ("records", "tokens") if totals[name] or name == "records"]
        if padding := totals["other"].get("padding"):
            figures.append(f"of which {padding / totals['tokens']:.1%} padding" if totals["tokens"] else "")
        figures += [f"{count:,} dropped as {reason}" for reason, count in totals["dropped"].items()]
        lines.append(f"Wrote {output / split}: {', '.join(filter(None, figures))}")
    return "\n".join(lines)
