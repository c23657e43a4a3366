"""Local copies of objects, named by their checksums, in a folder of bounded size that any number of processes share.

A copy is locked while it is downloaded or opened. To make room, the least recently opened of the others are removed.
"""

import fcntl
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shardsmith.sizes import parse_size

DEFAULT_SIZE = "20GB"
_NAME = re.compile(r"[0-9a-f]{64}(\.part)?")


class Copies:
    def __init__(self, folder: str | os.PathLike[str] | None = None, size: str | int | None = None) -> None:
        usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "shardsmith")
        self.folder = Path(folder or os.environ.get("SHARDSMITH_CACHE") or usual).expanduser().absolute()
        self.size = parse_size(os.environ.get("SHARDSMITH_CACHE_SIZE") or DEFAULT_SIZE if size is None else size)

    @contextmanager
    def holding(self, sha256: str, size: int, download: Callable[[], Iterable[bytes]]) -> Iterator[Path | None]:
        """Yield the copy, or None if what is downloaded has another checksum."""
        path, is_sound = self.folder / sha256, bool(_NAME.fullmatch(sha256))
        while is_sound:
            with _locked(path, os.O_RDONLY, fcntl.LOCK_SH) as copy:
                if copy and os.fstat(copy.fileno()).st_size == size:
                    with suppress(PermissionError):  # another user's copy
                        os.utime(path)
                    yield path
                    return
            is_sound = self._fetch(path, size, download)
        yield None

    def _fetch(self, path: Path, size: int, download: Callable[[], Iterable[bytes]]) -> bool:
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
                chunks, digest = download(), hashlib.sha256()
                file.truncate(size)  # so that others count it in full
                self._make_room()
                for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
                file.flush()
            except BaseException:
                draft.unlink(missing_ok=True)
                raise
            is_sound = digest.hexdigest() == path.name
            draft.replace(path) if is_sound else draft.unlink()
            return is_sound

    def _make_room(self) -> None:
        copies = []
        for name in filter(_NAME.fullmatch, os.listdir(self.folder)):
            with suppress(FileNotFoundError):
                status = os.stat(self.folder / name)
                copies.append((status.st_mtime_ns, status.st_size, self.folder / name))
        excess = sum(size for _, size, _ in copies) - self.size
        for _, size, path in sorted(copies):
            if excess <= 0:
                return
            with suppress(BlockingIOError, PermissionError):
                with _locked(path, os.O_RDWR, fcntl.LOCK_EX | fcntl.LOCK_NB) as copy:
                    if copy:
                        path.unlink()
                excess -= size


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
        fcntl.flock(descriptor, lock)
        try:
            is_there = False
            with suppress(FileNotFoundError):
                is_there = os.path.samestat(os.fstat(descriptor), path.stat())
            yield file if is_there else None
        finally:
            # Closing would not release it if we have been forked meanwhile.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
