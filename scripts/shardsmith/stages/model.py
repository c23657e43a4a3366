"""The tokenizer model that a job is given, and what the manifest says of it. Cheap to import."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shardsmith.core.errors import InputError
from shardsmith.core.files import sha256_of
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

    def unchanged(self) -> locate.Model:
        place = locate.locate(self.name)
        if isinstance(place, locate.OnHub) or locate.identity(place) != self.identity:
            raise InputError(self.name, "was changed during the run", "Run again")
        return chosen(place)


@dataclass(frozen=True)
class Model:
    place: UsersModel | str
    """The user's own files, or the folder in the cache of a model that was downloaded or trained."""
    libraries: dict[str, str]
    """The versions of the libraries that could change the ids."""

    def for_encoding(self, cache: Path) -> locate.Model:
        """A trained model's side files are for transformers. They tell of `bos` and `eos`, and must not alter them."""
        stored = self.stored(cache)
        return locate.Model(stored.path) if "training_notes" in self._provenance(cache) else stored

    def stored(self, cache: Path) -> locate.Model:
        return locate.settled(cache / self.place) if isinstance(self.place, str) else self.place.unchanged()

    def files(self, cache: Path) -> dict[str, Path]:
        """By their paths in the data set. The model itself comes first."""
        return {f"tokenizer/{name}": file for name, file in self.stored(cache).files().items()}

    def describe(self, cache: Path) -> dict[str, Any]:
        (name, path), *others = self.stored(cache).files().items()
        files = {"file": f"tokenizer/{name}", "sha256": sha256_of(path), "side_files": [name for name, _ in others]}
        return self._provenance(cache) | files

    def _provenance(self, cache: Path) -> dict[str, Any]:
        if isinstance(self.place, str):
            return dict(json.loads((cache / self.place / PROVENANCE).read_bytes()))
        return {"name": self.place.name}
