"""What a job and the server say to each other. Every job imports this.

The job sends its standard output and error, and a pickled `Request`. The server answers with STARTED, and at the end
with the exit status in decimal, which is negative for a signal.
"""

import os
import socket
import struct
from typing import NamedTuple

VARIABLE = "SHARDSMITH_FORK_SERVER"
"""The environment variable that names the server's socket."""
STARTED = b"+"


class Request(NamedTuple):
    message: bytes
    folder: str
    environment: dict[str, str]


def address(name: str) -> str:
    """Return the address of an abstract socket, which has no file that a killed run could leave behind."""
    return f"\0{name}"


def is_same_user(connection: socket.socket) -> bool:
    """Check who is at the other end. Both ends do, since an abstract socket has no permissions."""
    _, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())
