"""The model that a job is given, and what the manifest says of it."""

import json
from pathlib import Path
from typing import Any

from shardsmith.errors import InputError
from shardsmith.files import sha256_of
from shardsmith.plan.jobs import Spec
from shardsmith.steps.context import Context
from shardsmith.tokenizers import locate

ORIGIN = "origin.json"
"""Beside a model in the cache: where it came from."""


def model_path(job: Context, model: Spec) -> Path:
    if "folder" in model:
        return locate.model_in(job.path(model["folder"]))
    path = Path(model["path"])
    if locate.identity(path) != model["identity"]:
        raise InputError(str(path), "was changed during the run", "Run again")
    return path


def model_files(job: Context, model: Spec) -> dict[str, Path]:
    """By their paths in the data set. The model itself comes first."""
    return {f"tokenizer/{name}": file for name, file in locate.files_of(model_path(job, model)).items()}


def describe(job: Context, model: Spec) -> dict[str, Any]:
    name, path = next(iter(model_files(job, model).items()))
    origin = json.loads((path.parent / ORIGIN).read_bytes()) if "folder" in model else {}
    return {"file": name, "sha256": sha256_of(path), **origin}
