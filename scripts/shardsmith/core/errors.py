"""The errors that a user can cure. They are shown as a message, never as a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

REFUSED = 65
"""The exit status of a job that would fail in the same way again, such as on bad input."""
MEMORY_CURE = (
    "A line or record is held whole, and takes about ten times its size: break up any that is huge, or give each job "
    "more memory (a lower -j; on a cluster, mem_mb). If all are small, lower `shard_size`."
)


class ShardsmithError(Exception):
    """Says what is wrong, where, and what to do about it."""


class InputError(ShardsmithError):
    """A fault in one of the user's files. `place` reads like "line 7" or "row 12"."""

    def __init__(self, file: str, problem: str, cure: str, place: str | None = None) -> None:
        super().__init__(file, problem, cure, place)
        self.file, self.problem, self.cure, self.place = file, problem, cure, place

    def __str__(self) -> str:
        where = f"{self.file}, {self.place}" if self.place else self.file
        return f"{where}: {self.problem}. {self.cure}."


class TransientError(ShardsmithError):
    """A fault that may pass, such as a server's outage. A cluster job that ends with one is tried again."""


def describe(error: OSError, place: object = "The run") -> str:
    """For a full disk, a missing permission and the like. `place` stands in where the error names no file."""
    return f"{error.filename or place}: {error.strerror or error}. Put that right and run again; finished work is kept."


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except ShardsmithError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {describe(error)}")


class FieldError(ShardsmithError):
    """The config asks for something that the records do not have. The planner adds the key and the file."""
