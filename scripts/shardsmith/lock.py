"""One writer per output. The kernel drops the lock when its holder dies, so none is ever stale."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shardsmith.errors import ShardsmithError
from shardsmith.files import WORK

_NO_LOCKS_HERE = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}


@contextmanager
def exclusive(output: Path) -> Iterator[bool]:
    """Hold `output`, or refuse. Yields False on a file system without locks, where nothing is held."""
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
    """Skips the rest of the block on a file system without locks."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_LOCKS_HERE:
            raise


def of_snakemake(output: Path) -> list[Path]:
    """Snakemake's own locks on `output`, which outlive a killed run."""
    marker, found = b"\n" + os.fsencode(output / WORK) + b"/", []
    for file in Path(".snakemake/locks").glob("*.lock"):
        with suppress(FileNotFoundError):  # a run on another output has just ended
            if marker in b"\n" + file.read_bytes():
                found.append(file)
    return found
