"""Getting files onto the disk: start when a file is finished, and wait only when it has to be there."""

import errno
import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_SYNC_FILE_RANGE_WRITE = 2
_WORTH_STARTING = 1 << 18
_AT_ONCE = 16
"""A file system commits the syncs that wait at the same time together."""
_CANNOT_SYNC = {errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EROFS, errno.EBADF}


def start(path: Path) -> None:
    """Have Linux begin to write a file back. The call blocks while the disk is busy, so a thread makes it."""
    with suppress(ImportError, OSError, AttributeError):
        if path.stat().st_size < _WORTH_STARTING:
            return
        import ctypes

        call, whole_file = ctypes.CDLL(None).sync_file_range, ctypes.c_int64(0)
        descriptor = os.open(path, os.O_RDONLY)

        def write_back() -> None:
            call(descriptor, whole_file, whole_file, _SYNC_FILE_RANGE_WRITE)
            os.close(descriptor)

        threading.Thread(target=write_back, daemon=True).start()


def wait(paths: Iterable[Path]) -> None:
    """Return when these files and folders are on the disk. Those that do not exist are passed over."""
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        list(threads.map(_sync, paths))


def _sync(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError, PermissionError):  # A folder above the output may be unreadable.
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        os.close(descriptor)
