"""Starts a run in the background, and finds its processes while it goes on."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

import runs


@contextmanager
def started(folder, *arguments, cores=1):
    """`shardsmith run mine.yaml`. Whatever is left of it is killed afterwards."""
    command = [*runs.SHARDSMITH, "mine.yaml", "-j", str(cores), *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=folder, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(run, find):
    """What `find` gives once it gives anything. Fails with the run's output if that ends first."""
    while run.poll() is None:
        with suppress(psutil.Error):
            if found := find():
                return found
    pytest.fail(run.stdout.read())


def below(run, ending):
    """The nearest process with such an argument. The fork server's forks, further down, have its arguments too."""
    for child in psutil.Process(run.pid).children(recursive=True):
        with suppress(psutil.Error):  # It has just ended.
            if any(word.endswith(ending) for word in child.cmdline()):
                return child
    return None
