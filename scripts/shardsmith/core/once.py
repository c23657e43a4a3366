"""Checks that many jobs of a run need, and that only one of them makes."""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path

from shardsmith.core.files import WORK, fingerprint
from shardsmith.core.lock import where_supported

VARIABLE = "SHARDSMITH_RUN"
"""Each job's command sets this to a name for the run. A job without one has to make every check itself."""


def current_run() -> str | None:
    return os.environ.get(VARIABLE)


def passes(output: Path, key: str, check: Callable[[], bool], waits: bool = True) -> bool:
    """Whether a check passes, or has passed in this run. Without `waits`, False too while another job makes it."""
    if has_passed(output, key):
        return True
    if not current_run():
        return check()
    _mark(output, key).parent.mkdir(parents=True, exist_ok=True)
    with _mark(output, key).open("a+b") as mark:
        try:
            with where_supported():
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB * (not waits))
        except BlockingIOError:
            return False
        return bool(os.fstat(mark.fileno()).st_size or (check() and mark.write(b"passed")))


def has_passed(output: Path, key: str) -> bool:
    try:
        return bool(_mark(output, key).stat().st_size)
    except FileNotFoundError:
        return False


def _mark(output: Path, key: str) -> Path:
    """It is named like a draft, and is removed with those."""
    return output / WORK / "tmp" / f"shardsmith-0000{fingerprint(current_run(), key)}"
