"""The jobs of a run as the controller saves them for its workers, and how a later run gets rid of those workers.

A run has a folder of its own. Each worker holds a shared lock in it for as long as it lives. The next run moves the
folder away, which stops the workers that are still queued, and takes the lock, which waits for those that have begun.
"""

import fcntl
import json
import mmap
import os
import re
import shutil
import sys
from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from shardsmith.core import cleanup
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK, canonical, whole
from shardsmith.core.lock import where_supported

_LOCK = "workers.lock"
_RETIRED = ".retired"
_RUN = re.compile(rf"[0-9a-f]{{16}}({re.escape(_RETIRED)})?")


def _runs(output: Path) -> Path:
    return output.absolute() / WORK / "submitted"


def new_folder(output: Path) -> Path:
    folder = _runs(output) / os.urandom(8).hex()
    folder.mkdir(parents=True)
    (folder / _LOCK).touch()
    return folder


def save(folder: Path, header: Any, entries: Mapping[str, Any], output: Path) -> Path:
    """Write a line per job, sorted by id. The name is new each time, as a node may have cached an old one."""
    path = folder / f"{os.urandom(4).hex()}.jobs"
    with whole(path, output) as draft, draft.open("w", encoding="ascii") as file:
        print(canonical(header), file=file)
        file.writelines(f"{id} {canonical(entries[id])}\n" for id in sorted(entries))
    return path


class SavedJobs:
    """Reads only the lines that are asked for."""

    def __init__(self, path: Path) -> None:
        try:
            self._lock = os.open(path.with_name(_LOCK), os.O_RDONLY)
            with where_supported():
                fcntl.lockf(self._lock, fcntl.LOCK_SH)
            with path.open("rb") as file:
                self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except FileNotFoundError:
            raise ShardsmithError(
                f"{path} is gone, so this job does nothing. Either a later run has taken over, "
                "or this node does not share the output's file system."
            ) from None
        self.header = json.loads(self._text.readline())

    def get(self, id: str) -> Any:
        """Return a job's entry, or None for a job that is not submitted."""
        key = f"{id} ".encode()
        place = bisect_left(range(len(self._text)), key, key=lambda place: self._line_after(place) or b"~")
        line = self._line_after(place)
        return json.loads(line.removeprefix(key)) if line.startswith(key) else None

    def _line_after(self, place: int) -> bytes:
        self._text.seek(self._text.find(b"\n", place) + 1 or len(self._text))
        return self._text.readline()


def any_left(output: Path) -> bool:
    return bool(cleanup.listed(_runs(output), _RUN))


def retire(output: Path) -> None:
    """Returns when no worker of any run so far can touch the output any more."""
    for folder in cleanup.listed(_runs(output), _RUN):
        folder.rename(folder.with_suffix(_RETIRED))
    for folder in cleanup.listed(_runs(output), _RUN):
        with suppress(FileNotFoundError), (folder / _LOCK).open("r+b") as lock, where_supported():
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                print(
                    "Waiting for the cluster jobs of an earlier run to end. Their work is kept; `scancel` is quicker.",
                    file=sys.stderr,
                    flush=True,
                )
                fcntl.lockf(lock, fcntl.LOCK_EX)
        shutil.rmtree(folder, ignore_errors=True)
