"""`shardsmith.run`, which is the command `shardsmith run` as a function.

The run gets a process of its own. Snakemake needs the main thread and an event loop, which a notebook has taken, and
the caller's imports and settings stay as they are.
"""

from __future__ import annotations

import json
import operator
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.urls import is_s3

if TYPE_CHECKING:
    from shardsmith.dataset.reader import Dataset

_ERROR = "Error: "
_LAST_LINES = 20


def run(config: Mapping[str, Any] | str | os.PathLike[str], jobs: int | None = None) -> Dataset:
    """Make the data set that a config describes, and return its train split. Only what has changed is redone.

    `config` is a dict, or the path of a file. `jobs` is how many run at once, by default one per core. Progress goes
    to standard error. A failure raises `ShardsmithError`, and an interrupt stops the jobs before it is passed on.
    """
    from shardsmith.dataset.reader import open
    from shardsmith.pipeline.config import Config
    from shardsmith.pipeline.config_file import read

    if jobs is not None and operator.index(jobs) < 1:
        raise ShardsmithError(f"`jobs` is {jobs}. Give the number of jobs to run at once, or None for one per core.")
    folder = Path.cwd()
    with tempfile.TemporaryDirectory(prefix="shardsmith-") as scratch:
        if isinstance(config, Mapping):
            file, name = Path(scratch, "config.json"), "the config"
            file.write_text(_as_json(config), "ascii")
        else:
            name = str(file := folder / Path(config).expanduser())
        output = read(file).get("output", Config.model_fields["output"].default)
        _run_command([*(["--cores", str(jobs)] if jobs else []), "--configfile", str(file)], folder, str(file), name)
    # Any pickled values are those that this run has written, or has found unchanged.
    return open(output if is_s3(str(output)) else folder / Path(str(output)).expanduser(), allow_pickle=True)


def _as_json(config: Mapping[str, Any]) -> str:
    def plain(value: object) -> object:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):  # This is one of NumPy's numbers or arrays.
            return value.tolist()
        cure = "Give text, numbers, paths, lists and dicts"
        if callable(value):
            cure = 'Jobs run in other processes, so put it in a file, and name it as "file.py:name"'
        raise ShardsmithError(f"A config cannot hold {value!r}. {cure}.")

    try:
        return json.dumps(config, default=plain)
    except (TypeError, ValueError) as error:
        raise ShardsmithError(f"The config cannot be written as JSON: {error}.") from None


def _run_command(arguments: list[str], folder: Path, file: str, name: str) -> None:
    """Run `shardsmith run` to its end. Its messages call the config's `file` by `name`."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "shardsmith.cli.attached", "run", *arguments],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,  # An interrupt reaches its processes once, from here, however it reached us.
    ) as process:
        assert process.stdout
        try:
            message = _show_progress(line.replace(file, name) for line in process.stdout)
            process.wait()
        except BaseException:
            _stop(process)
            raise
    if process.returncode < 0:
        cause = signal.strsignal(-process.returncode)
        raise ShardsmithError(f"The run was ended by a signal ({cause}). Run again; finished work is kept.")
    if process.returncode:
        raise ShardsmithError(message)


def _show_progress(lines: Iterable[str]) -> str:
    """Show the lines before the first error, and return the rest. Without an error, return the last lines."""
    shown: list[str] = []
    error: list[str] = []
    for line in lines:
        if error or line.startswith(_ERROR):
            error.append(line)
        else:
            shown.append(line)
            print(line, end="", file=sys.stderr, flush=True)
    return "".join(error or shown[-_LAST_LINES:]).strip().removeprefix(_ERROR)


def _stop(process: subprocess.Popen[str]) -> None:
    """Interrupt the run and its jobs as Ctrl-C does, and wait while they clean up. A second interrupt kills them."""
    assert process.stdout
    try:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)
        process.stdout.read()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
