"""Captures what jobs write to standard error, which would tear the bars, and tell a failure's cause twice."""

import os
import select
import sys

_LONGEST_LINE = 1 << 16


class StderrCapture:
    """Child processes inherit a pipe as their standard error, while `sys.stderr` leads where it did.

    A file would lose the message that the disk is full.
    """

    def __init__(self) -> None:
        sys.stderr.flush()
        self._stderr, self._real, self._rest = sys.stderr, os.dup(2), b""
        sys.stderr = os.fdopen(self._real, "w", 1, self._stderr.encoding, "backslashreplace", closefd=False)
        self._pipe, inlet = os.pipe()
        os.dup2(inlet, 2)
        os.close(inlet)

    def wait(self, seconds: float) -> None:
        """Returns early when there is something to read, and after `restore` unless a job outlives the run."""
        select.select([self._pipe], [], [], seconds)

    def lines(self) -> list[str]:
        """Return the whole lines that have come since the last call."""
        if select.select([self._pipe], [], [], 0)[0]:
            self._rest += os.read(self._pipe, 1 << 20)
        *lines, rest = self._rest.split(b"\n")
        self._rest = rest[-_LONGEST_LINE:]
        return [os.fsdecode(line.rpartition(b"\r")[2] or line) for line in lines if line.strip()]

    def restore(self) -> None:
        sys.stderr.flush()
        os.dup2(self._real, 2)
        sys.stderr = self._stderr

    def close(self) -> None:
        os.close(self._pipe)
        os.close(self._real)
