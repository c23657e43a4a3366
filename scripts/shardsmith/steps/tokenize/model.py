"""The tokenizer model that a job is given, and what the manifest says of it. Cheap to import."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shardsmith.core.errors import InputError
from shardsmith.core.files import scratch_path, sha256_of
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.choice import chosen

PROVENANCE = "origin.json"
"""Beside a model in the cache: where it came from."""


@dataclass(frozen=True)
class UsersModel:
    name: str
    """What the config's `tokenizer` says."""
    identity: str | None
    """The fingerprint of its files when the run was planned."""

    def unchanged(self) -> locate.ModelFiles:
        place = locate.locate(self.name)
        if isinstance(place, locate.OnHub) or locate.identity(place) != self.identity:
            raise InputError(self.name, "was changed during the run", "Run again")
        return chosen(place)


@dataclass(frozen=True)
class PlannedModel:
    place: UsersModel | str
    """The user's own files, or the folder in the cache of a model that was downloaded or trained."""
    libraries: dict[str, str]
    """The versions of the libraries that could change the ids."""

    def for_encoding(self, cache: Path) -> locate.ModelFiles:
        """A trained model's side files are for transformers. They tell of `bos` and `eos`, and must not alter them."""
        stored = self.stored(cache)
        return locate.ModelFiles(stored.path) if "training_notes" in self._provenance(cache) else stored

    def stored(self, cache: Path) -> locate.ModelFiles:
        return locate.settled(cache / self.place) if isinstance(self.place, str) else self.place.unchanged()

    def files(self, cache: Path, output: Path) -> dict[str, Path]:
        """By their paths in the data set. The model itself comes first. New ones are scratch files of `output`."""
        from shardsmith.tokenizers import export

        stored, paths = self.stored(cache), {}
        saved = stored.files() if "training_notes" in self._provenance(cache) else export.files(stored)
        for name, file in saved.items():
            paths[f"tokenizer/{name}"] = path = file if isinstance(file, Path) else scratch_path(output)
            if isinstance(file, bytes):
                path.write_bytes(file)
        return paths

    def checksums(self, cache: Path) -> set[str]:
        """Of the files by which a data set may know this model. See `checksums_of`."""
        files = self.stored(cache).files()
        return {sha256_of(files[name]) for name in _identifying(list(files))}

    def describe(self, cache: Path) -> dict[str, Any]:
        (name, path), *others = self.stored(cache).files().items()
        side_files = [name for name, _ in others if name != locate.MODEL_CONFIG]
        files = {"file": f"tokenizer/{name}", "sha256": sha256_of(path), "side_files": side_files}
        return self._provenance(cache) | files

    def _provenance(self, cache: Path) -> dict[str, Any]:
        if isinstance(self.place, str):
            return dict(json.loads((cache / self.place / PROVENANCE).read_bytes()))
        return {"name": self.place.name}


@dataclass(frozen=True)
class TransformersModel(PlannedModel):
    """Encodes with the file that transformers loads, as chats and sentence pairs must."""

    def for_encoding(self, cache: Path) -> locate.ModelFiles:
        from shardsmith.chat import loading

        return loading.as_transformers_loads(self.stored(cache))


def checksums_of(manifest: dict[str, Any]) -> set[str]:
    """Two data sets have the same tokenizer if they share one of these."""
    facts = manifest["tokenizer"]
    listed = {file["path"]: file["sha256"] for file in manifest.get("files", [])}
    _, *others = _identifying([facts["file"].removeprefix("tokenizer/"), *facts.get("side_files", [])])
    return {facts["sha256"], *(listed[f"tokenizer/{name}"] for name in others)}


def _identifying(names: list[str]) -> list[str]:
    """The model's own file. A tokenizer.json beside a tekken.json has the same vocabulary, and may have been used."""
    return [names[0], locate.JSON] if names[0] == locate.TEKKEN and locate.JSON in names else names[:1]
