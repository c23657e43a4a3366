"""The side of `job.py`."""

import os
import pickle
import signal
import socket
import sys
from contextlib import suppress

from shardsmith.forkserver import protocol


def hand_over(message: bytes) -> int | None:
    """Have the server do the job, and return its exit status. None if no server has started it."""
    if not (name := os.environ.get(protocol.VARIABLE)):
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            if not _has_started(connection, name, message):
                return None
        except KeyboardInterrupt:
            return 1
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the job too, which then cleans up and ends.
        with connection.makefile("rb") as answer:
            status = answer.read()
    if not status:
        print("The process from which this job was forked has ended before it.", file=sys.stderr)
        return 1
    if int(status) < 0:
        _end_by(-int(status))
    return int(status)


def _has_started(connection: socket.socket, name: str, message: bytes) -> bool:
    with suppress(OSError):
        connection.connect(protocol.address(name))
        if protocol.is_same_user(connection):
            socket.send_fds(connection, [b"\0"], [sys.stdout.fileno(), sys.stderr.fileno()])
            connection.sendall(pickle.dumps(protocol.Request(message, os.getcwd(), dict(os.environ))))
            return connection.recv(1) == protocol.STARTED
    return False


def _end_by(number: int) -> None:
    """End by the signal that ended the job, so that Snakemake sees it and the run can explain it."""
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
