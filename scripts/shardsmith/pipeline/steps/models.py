"""The model that a job is given, and what the manifest says of it."""

import json
from pathlib import Path
from typing import Any

from shardsmith.core.errors import InputError
from shardsmith.core.files import sha256_of
from shardsmith.pipeline.plan.jobs import Spec
from shardsmith.pipeline.steps.context import Context
from shardsmith.tokenizers import locate

ORIGIN = "origin.json"
"""Beside a model in the cache: where it came from."""


def model_of(job: Context, model: Spec) -> locate.Model:
    """What `tokenizers.load` takes."""
    stored = _stored(job, model)
    # A trained model's side files are for transformers. They tell of `bos` and `eos`, and must not alter them.
    return locate.Model(stored.path) if "training_notes" in _origin(job, model) else stored


def model_path(job: Context, model: Spec) -> Path:
    """The model's own file. To encode, use `model_of`, which has the side files too."""
    return _stored(job, model).path


def model_files(job: Context, model: Spec) -> dict[str, Path]:
    """By their paths in the data set. The model itself comes first."""
    return {f"tokenizer/{name}": file for name, file in _stored(job, model).files().items()}


def describe(job: Context, model: Spec) -> dict[str, Any]:
    (name, path), *others = _stored(job, model).files().items()
    side_files = [name for name, _ in others]
    return {**_origin(job, model), "file": f"tokenizer/{name}", "sha256": sha256_of(path), "side_files": side_files}


def unchanged(model: Spec) -> locate.Model:
    """The user's own files, which must be as they were when the run was planned."""
    place = locate.locate(model["name"])
    if isinstance(place, locate.OnHub) or locate.identity(place) != model["identity"]:
        raise InputError(model["name"], "was changed during the run", "Run again")
    return locate.chosen(place)


def _stored(job: Context, model: Spec) -> locate.Model:
    return locate.settled(job.path(model["folder"])) if "folder" in model else unchanged(model)


def _origin(job: Context, model: Spec) -> dict[str, Any]:
    if "folder" not in model:
        return {"name": model["name"]}
    return dict(json.loads((job.path(model["folder"]) / ORIGIN).read_bytes()))
