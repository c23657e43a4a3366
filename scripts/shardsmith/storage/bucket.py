"""A data set in S3. It is built in a local folder, from which each file is uploaded as soon as it is finished."""

import errno
import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from shardsmith.core.files import WORK, fingerprint, local_folder, write_whole
from shardsmith.core.urls import as_folder
from shardsmith.storage import s3
from shardsmith.storage.base import Damaged, Storage
from shardsmith.storage.copies import Copies
from shardsmith.storage.moves import copying
from shardsmith.storage.receipts import StoredFile

_CLAIMS = f"{WORK}/claimed/"
_DELETIONS_AT_ONCE = 8


class Bucket(Storage):
    moves_by_copying = True

    def __init__(self, url: str, folder: Path | None = None, copies: Copies | None = None) -> None:
        self._prefix = as_folder(url)
        self.location, self.folder = self._prefix[:-1], folder or local_folder(url)
        self._copies = copies
        self._seen: dict[str, s3.Object] = {}
        self._has_seen_all = False

    @property
    def copies(self) -> Copies:
        self._copies = self._copies or Copies()
        return self._copies

    def through(self, copies: Copies) -> "Bucket":
        other = copy(self)
        other._copies = copies
        return other

    def name(self, path: str) -> str:
        return self._prefix + path

    def survey(self) -> None:
        if not self._has_seen_all:
            self._seen = {found.url.removeprefix(self._prefix): found for found in s3.listing(self._prefix)}
            self._has_seen_all = True

    def _find(self, path: str) -> s3.Object | None:
        return self._seen.get(path) or (None if self._has_seen_all else s3.stat(self.name(path)))

    def stamp(self, path: str) -> list[Any] | None:
        found = self._find(path)
        return [found.size, "" if self._is_distrusted(path) else found.etag] if found else None

    def distrust(self, path: str) -> None:
        """An object that has decayed on the server keeps its ETag and the checksum noted on it."""
        write_whole(self.folder / WORK / "distrusted" / fingerprint(path), b"", self.folder)
        vars(self).pop("_distrusted", None)

    @cached_property
    def _distrusted(self) -> dict[str, Path]:
        return {mark.name: mark for mark in (self.folder / WORK / "distrusted").glob("*")}

    def _is_distrusted(self, path: str) -> bool:
        return bool(self._distrusted) and fingerprint(path) in self._distrusted

    def open(self, path: str) -> IO[bytes]:
        if (found := self._find(path)) is None:
            raise FileNotFoundError(errno.ENOENT, "No such object", self.name(path))
        return io.BufferedReader(s3.Reader(found))

    @contextmanager
    def on_disk(self, file: StoredFile) -> Iterator[Path]:
        def download() -> Iterator[bytes]:
            found = self._find(file["path"])
            self._require_size(file, found.size if found else None)
            assert found
            return s3.chunks(found)

        with self.copies.holding(file["sha256"], file["bytes"], download) as path:
            if path is None:
                raise Damaged(self.name(file["path"]), "does not match its checksum")
            yield path

    def holds(self, file: StoredFile) -> bool:
        found, sha256 = s3.noted(self.name(file["path"]))
        if found is None or (found.size, sha256) != (file["bytes"], file["sha256"]):
            return False
        self._seen[file["path"]] = found
        return not self._is_distrusted(file["path"])

    def put(self, draft: Path, file: StoredFile) -> None:
        self._note_written(file["path"], s3.upload(draft, self.name(file["path"]), file["sha256"]))

    @contextmanager
    def moving(self, source: str, file: StoredFile) -> Iterator[Callable[[], None]]:
        if (found := self._find(source)) is None:
            raise Damaged(self.name(source), "missing")
        with copying(found, self.name(file["path"]), file["sha256"]) as finish:
            yield lambda: self._note_written(file["path"], finish())

    def _note_written(self, path: str, written: s3.Object) -> None:
        self._seen[path] = written
        if mark := self._distrusted.pop(fingerprint(path), None):
            mark.unlink(missing_ok=True)

    def sync(self, paths: Iterable[str]) -> None:
        """An object is durable once the server has answered."""

    def sync_names(self, paths: Iterable[str]) -> None:
        """A copy or a deletion is durable once the server has answered."""

    def require_within(self, paths: Iterable[str]) -> None:
        """S3 has no links."""

    def remove(self, paths: Iterable[str]) -> None:
        # Deleting what is not there would leave a marker in a bucket that keeps versions.
        present = [path for path in paths if self._find(path)]
        with ThreadPoolExecutor(_DELETIONS_AT_ONCE) as threads:
            list(threads.map(s3.delete, map(self.name, present)))
        for path in present:
            self._seen.pop(path, None)

    def retire(self, paths: Iterable[str], trash: str) -> None:
        self.remove(paths)

    def list_folder(self, folder: str) -> list[str]:
        self.survey()
        start = folder.removesuffix("/") + "/"
        return [path for path in self._seen if path.startswith(start)]

    def claim(self, path: str) -> None:
        self._seen[_CLAIMS + path] = s3.write(self.name(_CLAIMS + path), b"")

    def claimed(self) -> set[str]:
        return {path.removeprefix(_CLAIMS) for path in self.list_folder(_CLAIMS)}

    def settle_claims(self, listed: set[str]) -> None:
        """None need stay: should the index be lost, an object of ours is known by the checksum noted on it."""
        self.remove(_CLAIMS + path for path in self.claimed())

    def has_unsettled_claims(self) -> bool:
        return bool(self.claimed())

    def is_taken(self, path: str) -> bool:
        found, sha256 = s3.noted(self.name(path))
        return found is not None and sha256 is None
