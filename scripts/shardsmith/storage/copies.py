"""Local copies of objects, named by their checksums, in a folder of bounded size that any number of processes share.

A copy is locked while it is downloaded or opened. To make room, the least recently opened of the others are removed.
On a file system without locks, each user of a copy holds it by a hard link of its own instead.
"""

import fcntl
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shardsmith.core.files import users_cache
from shardsmith.core.lock import where_supported
from shardsmith.core.sizes import parse_size

DEFAULT_SIZE = "20GB"
_PREFIX = "shardsmith-"
"""Other programs name their files by checksums too, and the folder may be shared with them."""
_NAME = re.compile(rf"{_PREFIX}[0-9a-f]{{64}}(\.part)?")
_LINK = re.compile(rf"{_PREFIX}[0-9a-f]{{64}}\.[0-9a-f]{{16}}\.held")
_ABANDONED_SECONDS = 24 * 3600
"""A link that has not been touched for this long was left by a process that was killed."""

Download = Callable[[], Iterable[bytes]]


class _NoLocks(Exception):
    """The folder's file system has no locks."""


class Copies:
    def __init__(self, folder: str | os.PathLike[str] | None = None, size: str | int | None = None) -> None:
        self.folder = Path(folder or users_cache()).expanduser().absolute()
        self.size = parse_size(os.environ.get("SHARDSMITH_CACHE_SIZE") or DEFAULT_SIZE if size is None else size)

    @contextmanager
    def holding(self, sha256: str, size: int, download: Download) -> Iterator[Path | None]:
        """Yield the copy, or None if what is downloaded has another checksum."""
        path = self.folder / (_PREFIX + sha256)
        with ExitStack() as held:
            try:
                copy = (
                    held.enter_context(self._by_lock(path, size, download))
                    if _NAME.fullmatch(_PREFIX + sha256)
                    else None
                )
            except _NoLocks:
                path.with_suffix(".part").unlink(missing_ok=True)
                copy = held.enter_context(self._by_link(path, size, download))
            yield copy

    @contextmanager
    def _by_lock(self, path: Path, size: int, download: Download) -> Iterator[Path | None]:
        is_sound = True
        while is_sound:
            with _locked(path, os.O_RDONLY, fcntl.LOCK_SH) as copy:
                if copy and os.fstat(copy.fileno()).st_size == size:
                    with suppress(PermissionError):  # another user's copy
                        os.utime(path)
                    yield path
                    return
            is_sound = self._fetch(path, size, download)
        yield None

    @contextmanager
    def _by_link(self, path: Path, size: int, download: Download) -> Iterator[Path | None]:
        """The link outlasts the removal of the copy. Processes that miss a copy at the same time each download it."""
        link = path.with_suffix(f".{os.urandom(8).hex()}.held")
        try:
            with suppress(OSError):  # there is no copy, or it is another user's
                os.utime(path)
                os.link(path, link)
            if link.exists() and link.stat().st_size != size:
                link.unlink()
                path.unlink(missing_ok=True)
            if not link.exists():
                with link.open("xb") as file:
                    is_sound = self._fill(file, size, download, _remove_unheld) == path.name
                if not is_sound:
                    yield None
                    return
                with suppress(OSError):  # another process was quicker, or there are no hard links either
                    os.link(link, path)
            yield link
        finally:
            link.unlink(missing_ok=True)

    def _fetch(self, path: Path, size: int, download: Download) -> bool:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        with _locked(draft, os.O_RDWR | os.O_CREAT, fcntl.LOCK_EX) as file:
            if file is None:  # another process has just finished it, or given up
                return True
            try:
                with suppress(FileNotFoundError):
                    if path.stat().st_size == size:
                        draft.unlink()
                        return True
                is_sound = self._fill(file, size, download, _remove_unlocked) == path.name
            except BaseException:
                draft.unlink(missing_ok=True)
                raise
            draft.replace(path) if is_sound else draft.unlink()
            return is_sound

    def _fill(self, file: BinaryIO, size: int, download: Download, remove: Callable[[Path], bool]) -> str:
        """Make room, download into the file, and return the name that is due to what came."""
        chunks, digest = download(), hashlib.sha256()
        file.truncate(size)  # so that others count it in full
        self._make_room(remove)
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())  # A copy is later known by its name and size alone, also after a power loss.
        return _PREFIX + digest.hexdigest()

    def _make_room(self, remove: Callable[[Path], bool]) -> None:
        copies = []
        for path in self.folder.iterdir():
            if _NAME.fullmatch(path.name) or _LINK.fullmatch(path.name):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    copies.append((status.st_mtime_ns, status.st_size // max(1, status.st_nlink), path))
        excess = sum(size for _, size, _ in copies) - self.size
        for _, size, path in sorted(copies):
            if excess <= 0:
                return
            with suppress(PermissionError):
                excess -= size if remove(path) else 0


def _remove_unlocked(path: Path) -> bool:
    """Remove a file unless it is locked, and return whether it is gone."""
    with suppress(BlockingIOError), _locked(path, os.O_RDWR, fcntl.LOCK_EX | fcntl.LOCK_NB) as copy:
        if copy:
            path.unlink()
        return True
    return False


def _remove_unheld(path: Path) -> bool:
    """Remove a file unless it is a link that is in use or has one, and return whether it is gone."""
    with suppress(FileNotFoundError):
        status = path.stat()
        is_held = status.st_nlink > 1 or _LINK.fullmatch(path.name)
        if is_held and time.time() - status.st_mtime < _ABANDONED_SECONDS:
            return False
        path.unlink()
    return True


@contextmanager
def _locked(path: Path, flags: int, lock: int) -> Iterator[BinaryIO | None]:
    """Yield None if there is no such file, or if it has lost that name by the time that we have the lock."""
    try:
        descriptor = os.open(path, flags, 0o666)
    except FileNotFoundError:
        descriptor = None
    if descriptor is None:
        yield None
        return
    with open(descriptor, "rb" if flags == os.O_RDONLY else "r+b") as file:
        is_locked = False
        with where_supported():
            fcntl.flock(descriptor, lock)
            is_locked = True
        if not is_locked:
            raise _NoLocks
        try:
            is_there = False
            with suppress(FileNotFoundError):
                is_there = os.path.samestat(os.fstat(descriptor), path.stat())
            yield file if is_there else None
        finally:
            # Closing would not release it if we have been forked meanwhile.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
