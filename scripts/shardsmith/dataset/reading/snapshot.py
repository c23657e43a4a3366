"""A data set as it was when it was opened, and whether its files have been replaced since."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset import index, manifest
from shardsmith.storage.base import Damaged, Storage

Manifest = dict[str, Any]


class WrittenAgain(ShardsmithError):
    """What an open data set needs has been replaced."""


def written_again(location: object) -> WrittenAgain:
    return WrittenAgain(f"{location}: since it was opened, the data set has been written again: open it anew.")


class Snapshot:
    """A switch removes the manifest before it changes any file. So a file that has been opened is the right one if
    the manifest that is there afterwards still lists it."""

    def __init__(self, storage: Storage, opened: Manifest) -> None:
        self._storage, self._opened = storage, opened

    @contextmanager
    def opening_index(self) -> Iterator[None]:
        with self._guard(lambda now: now["index"] == self._opened["index"], is_checked=True):
            yield

    @contextmanager
    def opening_shard(self, row: index.Row, has_fixed_name: bool) -> Iterator[None]:
        """Any other name than a fixed one stands for the same bytes for ever."""

        def is_listed(now: Manifest) -> bool:
            if now["index"] == self._opened["index"]:
                return True
            rows = index.read(self._storage, now["index"]).select(["path", "sha256"]).to_pylist()
            return {"path": row["path"], "sha256": row["sha256"]} in rows

        with self._guard(is_listed, is_checked=not has_fixed_name):
            yield

    @contextmanager
    def opening_tokenizer(self, is_checked: bool) -> Iterator[None]:
        files = manifest.tokenizer_files(self._opened)
        with self._guard(lambda now: manifest.tokenizer_files(now) == files, is_checked):
            yield

    @contextmanager
    def _guard(self, is_listed: Callable[[Manifest], bool], is_checked: bool) -> Iterator[None]:
        """`is_checked` says that the block cannot succeed on other bytes, so that only a failure needs a look."""
        try:
            yield
        except Exception:
            self._require(is_listed)
            raise
        if not is_checked:
            self._require(is_listed)

    def _require(self, is_listed: Callable[[Manifest], bool]) -> None:
        try:
            stands = is_listed(manifest.read(self._storage))
        except (manifest.Incomplete, Damaged):
            stands = False
        if not stands:
            raise written_again(self._storage.location) from None
