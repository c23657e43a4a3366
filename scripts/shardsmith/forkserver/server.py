"""`python -m shardsmith.forkserver.server LISTENER CONFIG`: forks a process for each job that asks.

It must start no thread, since a fork would lose it, and it writes no file of a run.
"""

import gc
import os
import pickle
import socket
import sys
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.context import ForkProcess
from pathlib import Path

from shardsmith.forkserver import process, protocol
from shardsmith.forkserver.preload import Preloader


class Server:
    def __init__(self, listener: socket.socket, preloader: Preloader) -> None:
        self._listener, self._preloader = listener, preloader
        self._jobs: dict[socket.socket, ForkProcess] = {}

    def serve(self) -> None:
        """Returns when the run has ended. Its jobs then go on for as long as their `job.py` does."""
        while self._step([self._listener.fileno(), sys.stdin.fileno()]):
            pass
        self._listener.close()
        while self._jobs:
            self._step([])

    def _step(self, watched: list[int]) -> bool:
        """Deal with what has happened, or else load something. Returns whether the run is still there."""
        ends = [end for connection, job in self._jobs.items() for end in (connection.fileno(), job.sentinel)]
        ready = wait([*watched, *ends], 0 if self._preloader.has_more() else None)
        for connection, job in list(self._jobs.items()):
            if connection.fileno() in ready:  # Its `job.py` has been killed.
                job.kill()
            if connection.fileno() in ready or job.sentinel in ready:
                self._finish(connection)
        if self._listener.fileno() in ready:
            self._accept()
        elif not ready:
            self._preloader.load_next()
        return sys.stdin.fileno() not in ready

    def _accept(self) -> None:
        """Take a job's request, and fork for it. A job that is turned away does its work itself."""
        connection, _ = self._listener.accept()
        outputs: list[int] = []
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            if protocol.is_same_user(connection):
                _, outputs, _, _ = socket.recv_fds(connection, 1, 2)
                with connection.makefile("rb") as stream:
                    self._start(connection, pickle.load(stream), outputs)
        for output in outputs:
            os.close(output)
        if connection not in self._jobs:
            connection.close()

    def _start(self, connection: socket.socket, request: protocol.Request, outputs: list[int]) -> None:
        os.chdir(request.folder)
        self._preloader.load_for(request.message)
        gc.freeze()  # The job's garbage collector would otherwise write to the shared pages, and so copy them.
        job = ForkProcess(target=self._do, args=(connection, request, outputs))
        job.start()
        self._jobs[connection] = job

    def _do(self, connection: socket.socket, request: protocol.Request, outputs: list[int]) -> None:
        """Runs in the fork. It holds its own connection open, so that `job.py` does not end before it."""
        for other in self._listener, *self._jobs:
            other.close()
        connection.sendall(protocol.STARTED)
        for output, target in zip(outputs, (sys.stdout, sys.stderr), strict=True):
            os.dup2(output, target.fileno())
            os.close(output)
        os.environ.clear()
        os.environ.update(request.environment)
        sys.exit(process.run(request.message))

    def _finish(self, connection: socket.socket) -> None:
        job = self._jobs.pop(connection)
        job.join()
        with connection, suppress(OSError):
            connection.sendall(str(job.exitcode).encode())
        job.close()


if __name__ == "__main__":
    process.prepare(allows_pandas=False)
    try:
        Server(socket.socket(fileno=int(sys.argv[1])), Preloader(Path(sys.argv[2]).absolute())).serve()
    except KeyboardInterrupt:
        os._exit(1)  # Waiting for the jobs would leave those that have yet to start without an answer.
