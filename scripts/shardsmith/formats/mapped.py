"""Files mapped for reading, and ways to have the disk read just the parts that are needed."""

import ctypes
import mmap
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_WORTH_ADVICE = 1 << 14
_READ_STEP = 1 << 22

_madvise = ctypes.CDLL(None).madvise
_madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


class MappedFile:
    """The file's bytes, read-only. Unlike `mmap`, this keeps no descriptor open, however long a record is kept."""

    def __init__(self, path: Path, content: pa.Buffer | None = None) -> None:
        if content is None:
            with pa.memory_map(str(path)) as file:
                content = file.read_buffer()
        self.path, self.buffer = path, content
        self.array = np.frombuffer(self.buffer, np.uint8)
        self.array.flags.writeable = False
        self.view = self.array.data

    def record(self, start: int, stop: int) -> memoryview:
        """For reads in random order.

        Left to page faults, the kernel reads up to megabytes around each record. Once the data outgrows the page
        cache, nearly all of that is evicted unused.
        """
        self._require_within(start, stop)
        content = self.view[start:stop]
        if len(content) >= _WORTH_ADVICE:
            before = start % mmap.PAGESIZE
            _madvise(self.buffer.address + start - before, before + len(content), mmap.MADV_WILLNEED)
        return content

    def fetch(self, start: int, stop: int) -> None:
        """Bring a range into the page cache by a sequential read."""
        self._require_within(start, stop)
        # The mapping outlives a file that a new run has removed.
        with suppress(FileNotFoundError), self.path.open("rb", buffering=0) as file:
            # Linux does this without a copy. Other systems refuse, and read below.
            with suppress(OSError), open(os.devnull, "wb", buffering=0) as nowhere:
                while start < stop and (sent := os.sendfile(nowhere.fileno(), file.fileno(), start, stop - start)):
                    start += sent
            for position in range(start, stop, _READ_STEP):
                os.pread(file.fileno(), min(_READ_STEP, stop - position), position)

    def fetch_part(self, part: NDArray[Any]) -> None:
        """The same for a contiguous view of the file. An array that lies elsewhere is left alone."""
        start = part.ctypes.data - self.buffer.address
        if 0 <= start < len(self.view):
            self.fetch(start, start + part.nbytes)

    def _require_within(self, start: int, stop: int) -> None:
        if not 0 <= start <= stop <= len(self.view):
            raise ValueError("a record lies beyond the end of the file")
