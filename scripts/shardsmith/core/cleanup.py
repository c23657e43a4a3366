"""The one way in which working files are deleted: by the names that we give them, and never through a link.

The working folder and its cache may themselves be links, to a disk on which the user keeps other files too.
"""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import DRAFT, WORK

BY_ID = re.compile(r"[0-9a-f]{20}(-[0-9]+)?(\..+)?", re.DOTALL)
"""The names that start with a fingerprint."""

_STATE = "claims", "distrusted", "lock", "notices", "submitted", "targets", "waiting"
"""A run goes wrong unless it can clear these, so they cannot be links."""


def listed(folder: Path, names: re.Pattern[str]) -> list[Path]:
    """The entries of a folder that have such a name. There are none if the folder is a link."""
    if folder.is_symlink():
        return []
    try:
        return [folder / name for name in os.listdir(folder) if names.fullmatch(name)]
    except (FileNotFoundError, NotADirectoryError):
        return []


def remove(paths: Iterable[Path]) -> None:
    """Remove files, and folders with their content. Of a link, only the link is removed."""
    for path in paths:
        with suppress(FileNotFoundError):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def remove_drafts(output: Path) -> None:
    """For whoever holds the output's lock. A draft lies in the output itself on its way from another disk."""
    remove([*listed(output / WORK / "tmp", DRAFT), *listed(output.resolve(), DRAFT)])


def link_on_the_way(root: Path, path: str) -> Path | None:
    """The first link among the folders between `root` and a path within it."""
    return next((root / folder for folder in reversed(Path(path).parents[:-1]) if (root / folder).is_symlink()), None)


def refuse_linked_state(output: Path) -> None:
    for path in (output / WORK / name for name in _STATE):
        if path.is_symlink():
            raise ShardsmithError(
                f"{path}: is a link, and Shardsmith deletes nothing through one. Remove the link. "
                f"To use another disk, link {WORK} or {WORK}/cache to it."
            )
