"""The cache within an output: a folder per step, and in it each job's files, named by the job's id.

An id is the fingerprint of all that the job depends on. A change thus asks for another file, and Snakemake runs the
job that makes it, whatever it remembers of earlier runs.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.dataset.stamps import Checker
from shardsmith.storage.base import at

RECEIPTS = "receipts"
"""The folder of the jobs that write into the data set itself."""


class Cache:
    def __init__(self, destination: str) -> None:
        self.destination = destination
        self.storage = at(destination)
        self.output = self.storage.folder
        self.root = self.output / WORK / "cache"
        self.checker = Checker(self.storage)

    def refuse_foreign(self) -> None:
        from shardsmith.dataset.publish import refuse_foreign

        for path in self.output / WORK, self.output, *self.output.parents:
            if os.path.lexists(path) and not path.is_dir():
                raise ShardsmithError(f"{path}: is not a folder, so the output cannot go there. Choose another output.")
        refuse_foreign(self.storage, is_workflow=True)

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    @cached_property
    def _attempts(self) -> dict[str, int]:
        latest: dict[str, int] = {}
        for name in _names(self.root / RECEIPTS):
            id, _, attempt = name.split(".")[0].partition("-")
            if attempt.isdecimal():
                latest[id] = max(int(attempt), latest.get(id, 0))
        return latest

    def with_attempt(self, id: str, step: str) -> str:
        """Snakemake sees a job's receipt, not its shards. If one is gone or changed, we ask for a new receipt."""
        attempt = self._attempts.get(id, 0)
        if id in self._attempts and not self._stands(self.path(f"{RECEIPTS}/{id}-{attempt}.{step}.json")):
            attempt += 1
        return f"{id}-{attempt}"

    def _stands(self, path: str) -> bool:
        from shardsmith.dataset.publish import has_leftovers

        try:
            receipt = json.loads(Path(path).read_bytes())
            self.storage.survey()
            return self.checker.hold(receipt["stamps"]) and not (
                receipt.get("publishes") and has_leftovers(self.storage)
            )
        except (OSError, ValueError, KeyError):
            return False

    def seal(self, path: Path) -> str:
        """A checksum for a file that may wait in the cache for months before a shard is made of it."""
        import xxhash

        with path.open("rb") as file:
            return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()

    def require_sealed(self, path: Path, seal: str | None) -> None:
        if seal and self.seal(path) != seal:
            path.unlink(missing_ok=True)
            raise ShardsmithError(f"{path}: was damaged in the cache, and is now removed. Run again to have it remade.")

    def prune(self, live: Collection[str]) -> None:
        """Remove what belongs to no job of the finished run, and all drafts."""
        work, live = self.output / WORK, {*live, *map(without_attempt, live)}
        for folder in *(self.root / name for name in _names(self.root)), work / "logs", work / "tmp":
            for name in _names(folder):
                if name.split(".")[0] not in live:
                    with suppress(FileNotFoundError):
                        shutil.rmtree(folder / name) if (folder / name).is_dir() else os.unlink(folder / name)


def without_attempt(id: str) -> str:
    return id.partition("-")[0]


def attempt_before(id: str) -> str:
    """For the first attempt, an id that no job has."""
    job, _, attempt = id.partition("-")
    return f"{job}-{int(attempt) - 1}"


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
