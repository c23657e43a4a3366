"""Stamps, by which a receipt tells that its files are still as they were written. Cheap to import."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset import journal, waiting
from shardsmith.storage.base import Storage
from shardsmith.storage.receipts import Shard, StoredFile

_READ_AT_ONCE = 4

Stamps = dict[str, list[Any] | None]
"""Plain JSON. By a file's path in the data set: its size, its time or ETag, and for a shard its SHA-256."""


def of_shards(storage: Storage, shards: Iterable[Shard]) -> Stamps:
    """These hold both while the shards wait and once they are published."""
    files = [file for shard in shards for file in shard["files"]]
    found = [storage.stamp(waiting.located(storage, file)["path"]) for file in files]
    return {file["path"]: stamp and [*stamp, file["sha256"]] for file, stamp in zip(files, found, strict=True)}


def of_published(storage: Storage, paths: Iterable[str]) -> Stamps:
    return {path: storage.stamp(path) for path in paths}


def require_as_packed(storage: Storage, shards: Iterable[Shard], stamps: Stamps) -> None:
    """Refuse a shard that has changed since it was stamped. One that was merely touched is read, and passes."""
    for file in (file for shard in shards for file in shard["files"]):
        found, stamp = waiting.located(storage, file), stamps[file["path"]]
        if not (stamp and storage.stamp(found["path"]) == stamp[:2]) and not storage.holds(found):
            raise ShardsmithError(
                f"{storage.name(file['path'])}: was changed or removed during the run. Run again to have it rebuilt."
            )


def discard_damaged(storage: Storage, shards: Iterable[Shard]) -> list[str]:
    """Read those files that are still waiting, remove the damaged ones, and return their names."""
    files = [file for shard in shards for file in shard["files"] if waiting.is_waiting(storage, file)]
    with ThreadPoolExecutor(_READ_AT_ONCE) as threads:
        are_sound = list(threads.map(storage.holds, map(waiting.copy_of, files)))
    damaged = [file for file, is_sound in zip(files, are_sound, strict=True) if not is_sound]
    storage.remove(waiting.copy_of(file)["path"] for file in damaged)
    return [storage.name(file["path"]) for file in damaged]


class Checker:
    """Says whether stamps hold. Before many questions, call `survey` on the storage."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def hold(self, stamps: Stamps) -> bool:
        return all(stamp and self._holds(path, *stamp) for path, stamp in stamps.items())

    def _holds(self, path: str, size: int, version: int | str, sha256: str | None = None) -> bool:
        storage = self._storage
        if sha256 is None:
            return path not in self._switching and storage.stamp(path) == [size, version]
        file = StoredFile(path=path, bytes=size, sha256=sha256)
        if waiting.is_waiting(storage, file):
            return storage.stamp(waiting.copy_of(file)["path"]) == [size, version]
        if self._switching.get(path, sha256) != sha256 or (found := storage.stamp(path)) is None:
            return False
        # A copy may have another ETag than its original.
        return found == [size, version] or (storage.moves_by_copying and storage.holds(file))

    @cached_property
    def _switching(self) -> dict[str, str]:
        """The checksum that each path will have once an unfinished switch is completed. Empty if it is removed."""
        if (unfinished := journal.read(self._storage)) is None:
            return {}
        arriving = [*unfinished.arriving, unfinished.manifest]
        return dict.fromkeys(unfinished.outdated, "") | {file["path"]: file["sha256"] for file in arriving}
