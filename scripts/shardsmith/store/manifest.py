"""manifest.json, the mark of a complete data set. Cheap to import."""

import json
from typing import Any

from shardsmith.errors import ShardsmithError
from shardsmith.store.storage import Storage, Where, at

NAME = "manifest.json"
GENERATOR = "shardsmith"
FORMAT_VERSION = 1


def encode(manifest: dict[str, Any]) -> bytes:
    return (json.dumps(manifest, indent=2) + "\n").encode()


def withdraw(storage: Storage) -> None:
    """Mark the data set as incomplete. This comes before any change to its files."""
    storage.remove([NAME])


def read_if_ours(storage: Storage) -> dict[str, Any] | None:
    try:
        manifest = json.loads(storage.read(NAME))
    except (ValueError, IsADirectoryError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("generator") == GENERATOR else None


def read(output: Where) -> dict[str, Any]:
    storage = at(output)
    try:
        manifest = read_if_ours(storage)
    except (FileNotFoundError, NotADirectoryError):
        raise ShardsmithError(
            f"{storage.location}: no {NAME} here, so this is not a complete data set. "
            "Name the output folder itself, and let the run that writes it finish."
        ) from None
    if manifest is None:
        raise ShardsmithError(f"{storage.name(NAME)}: damaged, or not written by Shardsmith. Name a Shardsmith output.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ShardsmithError(
            f"{storage.location}: has format_version {manifest['format_version']}, and this Shardsmith reads up to "
            f"{FORMAT_VERSION}. Upgrade Shardsmith."
        )
    return manifest
