"""A data set in a folder. Cheap to import."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from shardsmith.core import cleanup, syncing
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import (
    WORK,
    draft_name,
    fingerprint,
    move,
    scratch_path,
    sha256_of,
    stamp_of,
    whole,
    write_whole,
)
from shardsmith.storage.base import Storage
from shardsmith.storage.receipts import StoredFile

_CLAIM = re.compile(r"[0-9a-f]{32}")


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
        self.require_within([path])
        if stamp := self.stamp(path):
            later = stamp[1] + 2 * 10**9  # some file systems count no finer
            os.utime(self.folder / path, ns=(later, later), follow_symlinks=False)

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
        self.require_within([file["path"]])
        if draft.is_relative_to(self.folder / WORK / "tmp"):
            move(draft, target)
        else:
            with whole(target, self.folder) as copy:
                shutil.copyfile(draft, copy)
        syncing.start(target)

    @contextmanager
    def moving(self, source: str, file: StoredFile) -> Iterator[Callable[[], None]]:
        original, target = self.folder / source, self.folder / file["path"]
        self.require_within([source, file["path"]])
        _require_movable(self.folder, target)
        # If the working folder is on another disk, the file is first copied to that of the data set.
        is_near = target.parent.name == WORK or _device(original.parent) == _device(self.folder)
        near = original if is_near else self.folder / f".{draft_name()}"

        def put_in_place() -> None:
            target.parent.mkdir(parents=True, exist_ok=True)
            near.replace(target)

        # Freeing a large file takes long. While the earlier one has a second name, that is put off.
        second_name = scratch_path(self.folder)
        with suppress(OSError):
            os.link(target, second_name)
        try:
            if not is_near:
                shutil.copy2(original, near)
                syncing.wait([near])
            yield put_in_place
        finally:
            second_name.unlink(missing_ok=True)
            if not is_near:
                near.unlink(missing_ok=True)

    def sync(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        # The output and the folders above it may be new too.
        syncing.wait(
            [*(self.folder / path for path in paths), *self._folders_of(paths), *self.folder.resolve().parents]
        )

    def sync_names(self, paths: Iterable[str]) -> None:
        syncing.wait(self._folders_of(paths))

    def _folders_of(self, paths: Iterable[str]) -> set[Path]:
        nearest = map(Path, set(map(os.path.dirname, paths)))
        return {self.folder / folder for inner in nearest for folder in (inner, *inner.parents)}

    def require_within(self, paths: Iterable[str]) -> None:
        for path in {os.path.dirname(path): path for path in paths}.values():
            root = self.folder / WORK if path.startswith(f"{WORK}/") else self.folder
            if link := cleanup.link_on_the_way(root, path.removeprefix(f"{WORK}/")):
                raise ShardsmithError(
                    f"{link}: is a link, and Shardsmith neither replaces nor deletes files through one. "
                    "Put the folder itself in its place, or choose another output."
                )

    def remove(self, paths: Iterable[str]) -> None:
        self.require_within(paths := list(paths))
        for path in paths:
            (self.folder / path).unlink(missing_ok=True)
        self._remove_empty_folders(paths)

    def retire(self, paths: Iterable[str], trash: str) -> None:
        self.require_within(paths := list(paths))
        (self.folder / trash).mkdir(parents=True, exist_ok=True)
        is_near = _device(self.folder / trash) == _device(self.folder)
        for path in paths:
            if not (self.folder / path).is_dir():
                with suppress(FileNotFoundError):
                    old = self.folder / path
                    old.replace(self.folder / trash / fingerprint(path)) if is_near else old.unlink()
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
        return set(self._own_claims().values())

    def _own_claims(self) -> dict[Path, str]:
        """A claim is named after the path that it holds."""
        found = {file: file.read_text("utf-8", "replace") for file in cleanup.listed(self._claims, _CLAIM)}
        return {file: path for file, path in found.items() if file.name == _flat_name(path)}

    def settle_claims(self, listed: set[str]) -> None:
        """Those of listed files stay, in case the index is lost."""
        cleanup.remove(file for file, path in self._own_claims().items() if path not in listed)

    def has_unsettled_claims(self) -> bool:
        return False

    def is_taken(self, path: str) -> bool:
        return os.path.lexists(self.folder / path)


def _require_movable(output: Path, target: Path) -> None:
    """Whatever would make the move fail must show before the earlier data set is given up."""
    folder = next(parent for parent in target.parents if os.path.lexists(parent))
    if target.is_dir() or not folder.is_dir():
        problem = f"{target if target.is_dir() else folder}: not written by Shardsmith, and in the way. Move it"
    elif not os.access(folder, os.W_OK):
        problem = f"{folder}: cannot be written. Change its permissions"
    elif folder.name != WORK and _device(folder) != _device(output):
        problem = f"{folder}: is on another file system than {output}. Put both on one"
    else:
        return
    raise ShardsmithError(f"{problem}, or choose another output.")


def _device(path: Path) -> int:
    return path.stat().st_dev


def _flat_name(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:32]
