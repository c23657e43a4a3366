"""manifest.json, the mark of a complete data set. Cheap to import."""

import json
from pathlib import Path
from typing import Any

from shardsmith.errors import ShardsmithError

NAME = "manifest.json"
GENERATOR = "shardsmith"
FORMAT_VERSION = 1


def withdraw(output: Path) -> None:
    """Mark the data set as incomplete. This comes before any change to its files."""
    (output / NAME).unlink(missing_ok=True)


def read_if_ours(output: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((output / NAME).read_bytes())
    except (ValueError, IsADirectoryError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("generator") == GENERATOR else None


def read(output: Path) -> dict[str, Any]:
    try:
        manifest = read_if_ours(output)
    except (FileNotFoundError, NotADirectoryError):
        raise ShardsmithError(
            f"{output}: no {NAME} here, so this is not a complete data set. "
            "Name the output folder itself, and let the run that writes it finish."
        ) from None
    if manifest is None:
        raise ShardsmithError(f"{output / NAME}: damaged, or not written by Shardsmith. Name a Shardsmith output.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ShardsmithError(
            f"{output}: has format_version {manifest['format_version']}, and this Shardsmith reads up to "
            f"{FORMAT_VERSION}. Upgrade Shardsmith."
        )
    return manifest
