"""Which files of an output are ours to replace or remove.

A file is ours if the index lists it, or if we left a claim before putting it there. Claims cover the time until the
next index is written, however many runs are killed meanwhile, and the loss of the index.
"""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from shardsmith.errors import ShardsmithError
from shardsmith.files import WORK, write_whole
from shardsmith.store import index


def _folder(output: Path) -> Path:
    return output / WORK / "claims"


def _name(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:32]


def claim(output: Path, path: str) -> None:
    write_whole(_folder(output) / _name(path), path.encode(), output)


def owned(output: Path) -> set[str]:
    paths = {file.read_text("utf-8") for file in _folder(output).glob("*")}
    if earlier := index.read_earlier(output):
        paths.update(file["path"] for row in earlier.rows for file in index.files_of(row))
        paths.update(earlier.notes["own_indexes"], earlier.notes["extras"])
    return {path for path in paths if _lies_within(PurePosixPath(path))}


def _lies_within(path: PurePosixPath) -> bool:
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts


def refuse_to_replace(output: Path, path: str, ours: set[str]) -> None:
    if path not in ours and os.path.lexists(output / path):
        raise ShardsmithError(
            f"{output / path}: not written by Shardsmith, and in the way. Move it, or choose another output."
        )


def keep_only(output: Path, paths: Iterable[str]) -> None:
    """For when all other files of ours have been removed."""
    for name in {file.name for file in _folder(output).glob("*")}.difference(map(_name, paths)):
        (_folder(output) / name).unlink(missing_ok=True)
