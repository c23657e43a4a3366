"""Writing files while hashing them, and keeping what must wait for a header."""

import hashlib
import mmap
import os
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.arrays import joined_bytes
from shardsmith.formats.base import Draft

SPOOL_MEMORY = 160_000_000
"""Enough for a shard of the default size, which is then written to disk only once."""

_WORTH_A_THREAD = 1 << 17
_WINDOW = 32 << 20

Data = bytes | NDArray[Any]


def as_bytes(data: Data) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data.reshape(-1).view(np.uint8)


def abandon(file: BinaryIO) -> None:
    """Close a file whose unwritten bytes no longer matter, as on a full disk."""
    with suppress(OSError):
        file.close()


class HashedFile:
    """A new file, written from start to end. A second thread hashes each chunk while it is being written."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.open("xb")
        self._digest = hashlib.sha256()
        self._hasher = ThreadPoolExecutor(1)
        self.size = 0

    def write(self, data: Data) -> None:
        chunk = as_bytes(data).data
        if len(chunk) < _WORTH_A_THREAD:
            self._digest.update(chunk)
            self._file.write(chunk)
        else:
            hashed = self._hasher.submit(self._digest.update, chunk)
            self._file.write(chunk)
            hashed.result()
        self.size += len(chunk)

    def finish(self) -> Draft:
        self._file.close()
        return Draft(self._path, self.size, self._digest.hexdigest())

    def close(self) -> None:
        self._hasher.shutdown()
        abandon(self._file)


def write_draft(path: Path, *sections: Iterable[Data]) -> Draft:
    with closing(HashedFile(path)) as file:
        for section in sections:
            for chunk in section:
                file.write(chunk)
        return file.finish()


def sha256_of_draft(path: Path) -> str:
    """For a file whose first bytes were known last. Mapping it a window at a time spares the copy of a read."""
    digest, size = hashlib.sha256(), path.stat().st_size
    with path.open("rb") as file:
        for start in range(0, size, _WINDOW):
            with mmap.mmap(file.fileno(), min(_WINDOW, size - start), prot=mmap.PROT_READ, offset=start) as window:
                digest.update(window)
    return digest.hexdigest()


class _Spilled(NamedTuple):
    start: int
    size: int


class Spool:
    """Queues of bytes, by name, that wait for a header. Beyond SPOOL_MEMORY they wait on disk."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "spool"
        self._file: BinaryIO | None = None
        self._queues: defaultdict[Hashable, deque[NDArray[np.uint8] | _Spilled]] = defaultdict(deque)
        self._in_memory = 0
        self.sizes: Counter[Hashable] = Counter()
        """The bytes ever added to each queue."""

    def add(self, queue: Hashable, data: Data) -> None:
        """`data` is kept as it is, so it must not change."""
        chunk = as_bytes(data)
        self.sizes[queue] += len(chunk)
        if self._in_memory + len(chunk) <= SPOOL_MEMORY:
            self._in_memory += len(chunk)
            self._queues[queue].append(chunk)
        else:
            self._file = self._file or self._path.open("x+b")
            self._queues[queue].append(_Spilled(self._file.seek(0, os.SEEK_END), len(chunk)))
            self._file.write(chunk.data)

    def drain(self, queue: Hashable) -> Iterator[NDArray[np.uint8]]:
        while self._queues[queue]:
            yield self._pop(queue)

    def take(self, queue: Hashable, size: int) -> NDArray[np.uint8]:
        """The next `size` bytes, or as many as are left."""
        chunks = [np.empty(0, np.uint8)]
        while size and self._queues[queue]:
            chunk = self._pop(queue)
            if len(rest := chunk[size:]):
                self._queues[queue].appendleft(rest)
                self._in_memory += len(rest)
            chunks.append(chunk[:size])
            size -= len(chunks[-1])
        return chunks[1] if len(chunks) == 2 else joined_bytes(chunks)

    def _pop(self, queue: Hashable) -> NDArray[np.uint8]:
        chunk = self._queues[queue].popleft()
        if not isinstance(chunk, _Spilled):
            self._in_memory -= len(chunk)
            return chunk
        assert self._file
        self._file.seek(chunk.start)
        return np.frombuffer(self._file.read(chunk.size), np.uint8, chunk.size)

    def close(self) -> None:
        self._queues.clear()
        if self._file:
            abandon(self._file)
            self._path.unlink(missing_ok=True)
