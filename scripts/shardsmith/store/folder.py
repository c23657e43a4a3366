"""A data set in a folder. Cheap to import."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from shardsmith.files import WORK, sha256_of, stamp_of, whole, write_whole
from shardsmith.store.receipts import StoredFile
from shardsmith.store.storage import Storage


class Folder(Storage):
    def __init__(self, folder: Path) -> None:
        self.location = self.folder = folder
        self._claims = folder / WORK / "claims"

    def name(self, path: str) -> str:
        return str(self.folder / path)

    def survey(self) -> None:
        """Each question is cheap as it is."""

    def stamp(self, path: str) -> list[Any] | None:
        try:
            return stamp_of(f"{self.folder}/{path}")
        except (FileNotFoundError, NotADirectoryError):
            return None

    def distrust(self, path: str) -> None:
        if stamp := self.stamp(path):
            later = stamp[1] + 2 * 10**9  # some file systems count no finer
            os.utime(self.folder / path, ns=(later, later))

    def open(self, path: str) -> IO[bytes]:
        return (self.folder / path).open("rb")

    @contextmanager
    def on_disk(self, file: StoredFile) -> Iterator[Path]:
        self.require(file)
        yield self.folder / file["path"]

    def holds(self, file: StoredFile) -> bool:
        path = self.folder / file["path"]
        return path.is_file() and path.stat().st_size == file["bytes"] and sha256_of(path) == file["sha256"]

    def put(self, draft: Path, file: StoredFile) -> None:
        target = self.folder / file["path"]
        if draft.is_relative_to(self.folder / WORK / "tmp"):
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
        else:
            with whole(target, self.folder) as copy:
                shutil.copyfile(draft, copy)

    def remove(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        for path in paths:
            (self.folder / path).unlink(missing_ok=True)
        # In reverse order, a folder comes before its parent.
        for folder in sorted({folder for path in paths for folder in Path(path).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.folder / folder).rmdir()

    def claim(self, path: str) -> None:
        write_whole(self._claims / _claim_name(path), path.encode(), self.folder)

    def claimed(self) -> set[str]:
        return {file.read_text("utf-8") for file in self._claims.glob("*")}

    def settle_claims(self, listed: set[str]) -> None:
        """Those of listed files stay, in case the index is lost."""
        for name in {file.name for file in self._claims.glob("*")}.difference(map(_claim_name, listed)):
            (self._claims / name).unlink(missing_ok=True)

    def is_taken(self, path: str) -> bool:
        return os.path.lexists(self.folder / path)


def _claim_name(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:32]
