"""The side of `shardsmith run`. Cheap to import, so that the server loads while Snakemake does."""

import os
import socket
import subprocess
import sys
from contextlib import suppress

from shardsmith.forkserver import protocol


class ForkServer:
    """Starts a server, which at once loads the tokenizer that the file `config` names.

    Only Linux gets one: elsewhere there are no abstract sockets, and system libraries do not survive a fork.
    """

    def __init__(self, config: str, is_wanted: bool = True) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        os.environ.pop(protocol.VARIABLE, None)
        if sys.platform != "linux" or not is_wanted:
            return
        name = f"shardsmith-{os.urandom(16).hex()}"
        with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
            listener.bind(protocol.address(name))
            listener.listen(socket.SOMAXCONN)
            # It ends when its input does. If it fails, each job meets the same failure, and reports it.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "shardsmith.forkserver.server", str(listener.fileno()), config],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
            )
            os.environ[protocol.VARIABLE] = name

    def close(self) -> None:
        """End the server. Jobs that start after this do their work themselves."""
        os.environ.pop(protocol.VARIABLE, None)
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None
