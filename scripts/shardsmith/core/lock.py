"""One writer per output. The kernel drops the lock when its holder dies, so none is ever stale."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shardsmith.core.cleanup import refuse_linked_state
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK

_HELD_BY_ANOTHER = {errno.EAGAIN, errno.EACCES, errno.EDEADLK}


@contextmanager
def exclusive(output: Path) -> Iterator[bool]:
    """Hold `output`, or refuse. Yields False on a file system without locks, where nothing is held."""
    refuse_linked_state(output)
    try:
        (output / WORK).mkdir(parents=True, exist_ok=True)
        descriptor = os.open(output / WORK / "lock", os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise ShardsmithError(f"{output}: cannot be written ({error.strerror}). Choose another output.") from None
    try:
        yield _take(descriptor, output)
    finally:
        os.close(descriptor)


def _take(descriptor: int, output: Path) -> bool:
    try:
        with where_supported():
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    except BlockingIOError:
        raise ShardsmithError(
            f"{output}: another run is writing here. Wait for it to end, or choose another output."
        ) from None
    return False


@contextmanager
def where_supported() -> Iterator[None]:
    """Skip the rest of a block that takes a lock, on a file system without locks.

    File systems refuse with all kinds of errno, such as 524 on Cray's, so only those of a busy lock are raised.
    """
    try:
        yield
    except OSError as error:
        if error.errno in _HELD_BY_ANOTHER:
            raise
