"""A data set in a folder. Cheap to import."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK, scratch_path, sha256_of, stamp_of, whole, write_whole
from shardsmith.storage.base import Storage
from shardsmith.storage.receipts import StoredFile


class Folder(Storage):
    moves_by_copying = False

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

    @contextmanager
    def moving(self, source: str, file: StoredFile) -> Iterator[Callable[[], None]]:
        target = self.folder / file["path"]
        _require_movable(self.folder / source, target)

        def move() -> None:
            target.parent.mkdir(parents=True, exist_ok=True)
            (self.folder / source).replace(target)

        # Freeing a large file takes long. While the earlier one has a second name, that is put off.
        second_name = scratch_path(self.folder)
        with suppress(OSError):
            os.link(target, second_name)
        try:
            yield move
        finally:
            second_name.unlink(missing_ok=True)

    def remove(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        for path in paths:
            (self.folder / path).unlink(missing_ok=True)
        self._remove_empty_folders(paths)

    def retire(self, paths: Iterable[str], trash: str) -> None:
        paths = list(paths)
        (self.folder / trash).mkdir(parents=True, exist_ok=True)
        for path in paths:
            if not (self.folder / path).is_dir():
                with suppress(FileNotFoundError):
                    (self.folder / path).replace(self.folder / trash / _flat_name(path))
        self._remove_empty_folders(paths)

    def _remove_empty_folders(self, removed: list[str]) -> None:
        """Our working folders stay, as other jobs may be about to write there."""
        folders = {folder for path in removed if not path.startswith(WORK) for folder in Path(path).parents[:-1]}
        for folder in sorted(folders, reverse=True):  # In reverse order, a folder comes before its parent.
            with suppress(OSError):
                (self.folder / folder).rmdir()

    def list_folder(self, folder: str) -> list[str]:
        found = (path for path in (self.folder / folder).rglob("*") if not path.is_dir())
        return [path.relative_to(self.folder).as_posix() for path in found]

    def claim(self, path: str) -> None:
        write_whole(self._claims / _flat_name(path), path.encode(), self.folder)

    def claimed(self) -> set[str]:
        return {file.read_text("utf-8") for file in self._claims.glob("*")}

    def settle_claims(self, listed: set[str]) -> None:
        """Those of listed files stay, in case the index is lost."""
        for name in {file.name for file in self._claims.glob("*")}.difference(map(_flat_name, listed)):
            (self._claims / name).unlink(missing_ok=True)

    def has_unsettled_claims(self) -> bool:
        return False

    def is_taken(self, path: str) -> bool:
        return os.path.lexists(self.folder / path)


def _require_movable(source: Path, target: Path) -> None:
    """Whatever would make the move fail must show before the earlier data set is given up."""
    folder = next(parent for parent in target.parents if os.path.lexists(parent))
    if target.is_dir() or not folder.is_dir():
        problem = f"{target if target.is_dir() else folder}: not written by Shardsmith, and in the way. Move it"
    elif not os.access(folder, os.W_OK):
        problem = f"{folder}: cannot be written. Change its permissions"
    elif folder.stat().st_dev != source.parent.stat().st_dev:
        problem = f"{folder}: is on another file system than {source.parent}. Put both on one"
    else:
        return
    raise ShardsmithError(f"{problem}, or choose another output.")


def _flat_name(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:32]
