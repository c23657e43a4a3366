"""Which files of an output are ours to replace or remove.

A file is ours if the index lists it, or if we left a claim before putting it there. Claims cover the time until the
next index is written, however many runs are killed meanwhile.
"""

import hashlib
import os
from pathlib import Path, PurePosixPath

from shardsmith.errors import ShardsmithError
from shardsmith.files import WORK, write_whole
from shardsmith.store import index


def _folder(output: Path) -> Path:
    return output / WORK / "claims"


def claim(output: Path, path: str) -> None:
    write_whole(_folder(output) / hashlib.sha256(path.encode()).hexdigest()[:32], path.encode(), output)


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


def clear(output: Path) -> None:
    """For when the index lists every file of ours."""
    for file in list(_folder(output).glob("*")):
        file.unlink()
