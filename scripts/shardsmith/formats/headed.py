"""A large file whose first bytes are known last, such as an archive that starts with its member's CRC.

The body goes to the disk while it is still being made, and past the page cache where the file system allows. The
kernel then neither clears pages nor copies into them, and the last sync has nothing left to wait for.
"""

import errno
import hashlib
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shardsmith.formats import disk
from shardsmith.formats.base import Draft

SEGMENT = 8 << 20
_ALIGNMENT = 4096
"""Of the memory, the position and the size of a direct write."""
_MOST_PENDING = 4


class HeadedFile:
    """Up to SPOOL_MEMORY of the file stays in memory for the checksum, and the rest is read back."""

    def __init__(self, path: Path, header_size: int) -> None:
        self._path, self._header_size = path, header_size
        self._file = path.open("x+b", buffering=0)
        self._direct: int | None = None
        self._writer = ThreadPoolExecutor(1)
        self._pending: deque[Future[None]] = deque()
        self._segment = _new_segment()
        self._kept = [self._segment]
        self._size = header_size

    def add(self, data: disk.Data) -> None:
        rest = disk.as_bytes(data)
        while len(rest):
            used = self._size % SEGMENT
            count = min(len(rest), SEGMENT - used)
            self._segment[used : used + count], rest = rest[:count], rest[count:]
            self._size += count
            if used + count == SEGMENT:
                self._next_segment()

    def finish(self, header: bytes) -> Draft:
        assert len(header) == self._header_size
        first = self._kept[0][: self._size]
        first[: len(header)] = disk.as_bytes(header)
        self._submit(first, 0)
        if self._size > SEGMENT:
            self._submit(self._segment[: self._size % SEGMENT], self._size - self._size % SEGMENT)
        digest = hashlib.sha256()
        for number, segment in enumerate(self._kept):
            digest.update(segment[: self._size - number * SEGMENT].data)
        self._wait(0)
        self._file.seek(len(self._kept) * SEGMENT)
        while count := self._file.readinto(self._segment.data):
            digest.update(self._segment[:count].data)
        self._close_files()
        return Draft(self._path, self._size, digest.hexdigest())

    def close(self) -> None:
        self._writer.shutdown(cancel_futures=True)
        self._kept.clear()
        with suppress(OSError):
            self._close_files()

    def _next_segment(self) -> None:
        if self._size > SEGMENT:
            self._submit(self._segment, self._size - SEGMENT)
        else:  # The first segment waits for the header. A smaller file is not worth writing directly.
            with suppress(OSError, AttributeError):
                self._direct = os.open(self._path, os.O_WRONLY | os.O_DIRECT)
        self._segment = _new_segment()
        if self._size < disk.SPOOL_MEMORY:
            self._kept.append(self._segment)
        else:
            self._wait(_MOST_PENDING)

    def _submit(self, content: NDArray[np.uint8], position: int) -> None:
        self._pending.append(self._writer.submit(self._write, content.data, position))

    def _wait(self, most_pending: int) -> None:
        while len(self._pending) > most_pending:
            self._pending.popleft().result()

    def _write(self, content: memoryview, position: int) -> None:
        done = 0
        if self._direct is not None and (aligned := len(content) - len(content) % _ALIGNMENT):
            try:
                done = os.pwrite(self._direct, content[:aligned], position)
            except OSError as error:
                if error.errno != errno.EINVAL:  # That is a file system's way to ask for another alignment.
                    raise
        while done < len(content):
            done += os.pwrite(self._file.fileno(), content[done:], position + done)

    def _close_files(self) -> None:
        direct, self._direct = self._direct, None
        try:
            if direct is not None:
                os.close(direct)
        finally:
            self._file.close()


def _new_segment() -> NDArray[np.uint8]:
    memory = np.empty(SEGMENT + _ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % _ALIGNMENT :][:SEGMENT]
