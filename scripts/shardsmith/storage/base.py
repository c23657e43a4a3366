"""Where the files of a data set are kept: a folder, or a prefix in S3. Cheap to import.

Paths are relative to the data set, with forward slashes.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import scratch_path
from shardsmith.storage.receipts import StoredFile

RESTORE = "Restore it, or run `shardsmith verify --repair`"


class Storage(ABC):
    location: Path | str
    """What the user calls it."""
    folder: Path
    """Holds the drafts, the cache and the lock."""
    moves_by_copying: bool
    """Whether it cannot rename a file."""

    @abstractmethod
    def name(self, path: str) -> str:
        """For messages."""

    @abstractmethod
    def survey(self) -> None:
        """Get ready to be asked about many files."""

    @abstractmethod
    def stamp(self, path: str) -> list[Any] | None:
        """The file's size, and something that changes when it is written. None if there is no such file."""

    @abstractmethod
    def distrust(self, path: str) -> None:
        """Have the next run make this file again. Until then it stays."""

    @abstractmethod
    def open(self, path: str) -> IO[bytes]:
        """Raises FileNotFoundError if there is no such file."""

    @abstractmethod
    def on_disk(self, file: StoredFile) -> AbstractContextManager[Path]:
        """The file or a copy of it, to be opened within the block."""

    @abstractmethod
    def holds(self, file: StoredFile) -> bool: ...

    @abstractmethod
    def put(self, draft: Path, file: StoredFile) -> None:
        """The file appears whole or not at all. The draft may be gone afterwards."""

    @abstractmethod
    def moving(self, source: str, file: StoredFile) -> AbstractContextManager[Callable[[], None]]:
        """Do the slow part of a move, and yield the function that makes `file` appear. `source` may stay."""

    @abstractmethod
    def sync(self, paths: Iterable[str]) -> None:
        """Return when these files would outlast a power loss, with their names."""

    @abstractmethod
    def sync_names(self, paths: Iterable[str]) -> None:
        """The same for the renaming or the removal of files."""

    @abstractmethod
    def require_within(self, paths: Iterable[str]) -> None:
        """Refuse paths at which writing or deleting would change something outside the data set."""

    @abstractmethod
    def remove(self, paths: Iterable[str]) -> None: ...

    @abstractmethod
    def retire(self, paths: Iterable[str], trash: str) -> None:
        """Remove files as fast as can be. They may go to the folder `trash`, to be deleted later."""

    @abstractmethod
    def list_folder(self, folder: str) -> list[str]:
        """The paths of all files below a folder."""

    @abstractmethod
    def claim(self, path: str) -> None:
        """Note that this file is ours, before it is put there."""

    @abstractmethod
    def claimed(self) -> set[str]: ...

    @abstractmethod
    def settle_claims(self, listed: set[str]) -> None:
        """For when the index lists these files, and all others of ours have been removed."""

    @abstractmethod
    def has_unsettled_claims(self) -> bool:
        """Whether shards may have arrived that no index lists."""

    @abstractmethod
    def is_taken(self, path: str) -> bool:
        """Whether something is there that does not itself show that it is ours."""

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            return file.read()

    def write(self, path: str, content: bytes) -> StoredFile:
        file, draft = described(path, content), scratch_path(self.folder)
        try:
            draft.write_bytes(content)
            self.put(draft, file)
        finally:
            draft.unlink(missing_ok=True)
        return file

    def require(self, file: StoredFile) -> None:
        stamp = self.stamp(file["path"])
        self._require_size(file, stamp[0] if stamp else None)

    def _require_size(self, file: StoredFile, size: int | None) -> None:
        if size is None:
            raise Damaged(self.name(file["path"]), "missing")
        if size != file["bytes"]:
            raise Damaged(
                self.name(file["path"]), f"truncated or changed; it has {size:,} bytes, not {file['bytes']:,}"
            )


class Damaged(ShardsmithError):
    """A file is not what the index or the manifest says."""

    def __init__(self, name: str, problem: str = "") -> None:
        """A DataLoader passes a worker's error on as its text alone."""
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    def __str__(self) -> str:
        return f"{self.name}: {self.problem}. {RESTORE}." if self.problem else self.name


def described(path: str, content: bytes) -> StoredFile:
    return StoredFile(path=path, bytes=len(content), sha256=hashlib.sha256(content).hexdigest())
