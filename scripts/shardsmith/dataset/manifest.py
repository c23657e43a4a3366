"""manifest.json, the mark of a complete data set. Cheap to import."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import canonical
from shardsmith.dataset import journal
from shardsmith.storage.base import Storage
from shardsmith.storage.locations import Where, at

NAME = "manifest.json"
GENERATOR = "shardsmith"
FORMAT_VERSION = 1


class Incomplete(ShardsmithError):
    """There is no manifest."""


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(canonical({key: manifest[key] for key in manifest if key != "checksum"}).encode()).hexdigest()


def encode(manifest: dict[str, Any]) -> bytes:
    return (json.dumps({**manifest, "checksum": _checksum(manifest)}, indent=2) + "\n").encode()


def is_intact(manifest: dict[str, Any]) -> bool:
    """One that has neither of these keys was written before there were any."""
    return manifest.get("checksum") == _checksum(manifest) or {"checksum", "files"}.isdisjoint(manifest)


def listed_files(manifest: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the files other than the shards and the index. The earliest manifests have no such list."""
    return list(manifest.get("files", ()))


def tokenizer_files(manifest: Mapping[str, Any]) -> dict[str, str]:
    """Return the SHA-256 of each of the tokenizer's files, by its path. The earliest manifests name only the model."""
    if "files" not in manifest and (facts := manifest.get("tokenizer")):
        return {facts["file"]: facts["sha256"]}
    return {file["path"]: file["sha256"] for file in listed_files(manifest) if file["path"].startswith("tokenizer/")}


def read_if_ours(storage: Storage) -> dict[str, Any] | None:
    try:
        manifest = json.loads(storage.read(NAME))
    except (ValueError, IsADirectoryError):
        return None
    is_ours = isinstance(manifest, dict) and manifest.get("generator") == GENERATOR
    return manifest if is_ours and isinstance(manifest.get("format_version"), int) else None


def read(output: Where) -> dict[str, Any]:
    storage = at(output)
    try:
        manifest = read_if_ours(storage)
    except (FileNotFoundError, NotADirectoryError):
        if journal.exists(storage):
            raise Incomplete(
                f"{storage.location}: is not a complete data set, as a new one is just being put in its place. "
                "Open it again in a moment. If the run or the Writer was killed, the next one completes the switch."
            ) from None
        raise Incomplete(
            f"{storage.location}: no {NAME} here, so this is not a complete data set. "
            "Name the output folder itself, and let the run that writes it finish."
        ) from None
    if manifest is None:
        raise ShardsmithError(
            f"{storage.name(NAME)}: damaged, or not written by Shardsmith. "
            "Name a Shardsmith output; if this is one, remove the file and run the workflow again."
        )
    if manifest["format_version"] > FORMAT_VERSION:
        raise ShardsmithError(
            f"{storage.location}: has format_version {manifest['format_version']}, and this Shardsmith reads up to "
            f"{FORMAT_VERSION}. Upgrade Shardsmith."
        )
    return manifest


def has_sentence_pairs(manifest: dict[str, Any]) -> bool:
    """Return whether the data set was tokenized from a pair in `text`."""
    if not (manifest.get("tokenizer") and (config := manifest["config"])):
        return False
    return isinstance(config["input"][0].get("text") or config["text"], list)
