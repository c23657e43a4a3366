"""Files that are whole or absent, and the digests that name them."""

import errno
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shardsmith.core.urls import as_folder, is_s3, parse

WORK = ".shardsmith"
"""The folder, within an output, that holds everything but the data set: cache, logs, lock."""
DRAFT = re.compile(r"\.?shardsmith-[0-9a-f]{24}")
"""The names of drafts, by which a clean-up tells them from the user's files."""


def local_folder(destination: str) -> Path:
    """The folder in which the data set is built, for the config's `output`. For S3 it is in the working directory."""
    if is_s3(destination):
        return Path(WORK, "s3", f"{parse(destination)[0]}-{fingerprint(as_folder(destination))[:12]}")
    return Path(destination).expanduser()


def users_cache() -> Path:
    """The folder for what belongs to no one output: downloaded shards, and the listings of archives."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "shardsmith")
    return Path(os.environ.get("SHARDSMITH_CACHE") or usual).expanduser()


def scratch_path(output: Path) -> Path:
    """A name that nobody else uses, on the file system of `output`. A finished run clears their folder."""
    folder = output / WORK / "tmp"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / draft_name()


def draft_name() -> str:
    return f"shardsmith-{os.urandom(12).hex()}"


def move(draft: Path, target: Path) -> None:
    """Rename a file or a folder. To another file system it is copied, and appears there only when it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        copy, is_folder = target.with_name(draft_name()), draft.is_dir()
        try:
            (shutil.copytree if is_folder else shutil.copy2)(draft, copy)
            copy.replace(target)
        finally:
            for path in draft, copy:
                shutil.rmtree(path, ignore_errors=True) if is_folder else path.unlink(missing_ok=True)


@contextmanager
def whole(target: Path, output: Path) -> Iterator[Path]:
    """Yield a path to write to, and rename it to `target` (within `output`) if the block succeeds."""
    draft = scratch_path(output)
    try:
        yield draft
        move(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(target: Path, content: bytes, output: Path) -> None:
    with whole(target, output) as draft:
        draft.write_bytes(content)


def stamp_of(path: str | Path) -> list[int]:
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def canonical(value: Any) -> str:
    """The one JSON spelling of a value. The order of keys counts, as that of columns does."""
    return json.dumps(value, separators=(",", ":"))


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(canonical(values).encode()).hexdigest()[:20]
