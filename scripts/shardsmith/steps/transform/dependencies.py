"""The files that a user's code depends on: what it imports, opens and names. Editing one has the code run again.

They are known only once the code has run, too late for its task's fingerprint. So each task leaves a record of them,
and the planner gives the stage a new revision when a record no longer holds.
"""

import os
import stat
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, ClassVar

from shardsmith.core import serial

FOLDER = "dependencies"
"""The cache's folder of the records."""
_SYSTEM = "/proc/", "/sys/", "/dev/", "/run/", "/etc/", "/usr/share/zoneinfo/"
"""What lies here differs from node to node."""
_LIBRARIES = "/site-packages/", "/dist-packages/"
_OURS_AND_PYTHONS = f"{Path(__file__).parent.parent}/", f"{sysconfig.get_path('stdlib')}/"
_IMPORTERS = "importlib.", "_frozen_importlib", "zipimport"
"""These search all of `sys.path` and read bytecode. The modules that they find are taken from `sys.modules`."""
_EVENTS = "open", "os.listdir", "os.scandir", "os.rename", "tempfile.mkdtemp"
_LONGEST_PATH = 4096

State = list[int] | str | None
"""A file's size and time, the fingerprint of a folder's names, or None where there is neither."""


@dataclass(frozen=True)
class Record:
    stage: str
    """The fingerprint of the code and its settings."""
    revision: str
    states: dict[str, State]
    """The state in which the code found each file, by its path."""
    written: list[str]
    """What the code writes, such as its log, is no dependency of any task."""


def revision(stage: str, cache_root: Path) -> str:
    """Return the revision of the stage's cached results that still hold, or else a new one. The first is empty."""
    now, records = cache(_state), list[Record]()
    for path in sorted((cache_root / FOLDER).glob("*")):
        try:
            if (record := serial.loads(path.read_bytes())).stage == stage:
                records.append(record)
        except (OSError, ValueError, TypeError, AttributeError):
            return serial.fingerprint(path.name, _state(str(path)))  # What a damaged record stood for is redone.
    written = {path for record in records for path in record.written}
    states = [
        (record.revision, *item) for record in records for item in record.states.items() if item[0] not in written
    ]
    # A library that the planner cannot see at all lies in the jobs' container.
    states = [entry for entry in states if now(entry[1]) is not None or not _is_installed(entry[1])]
    stale = {revision for revision, path, state in states if now(path) != state}
    if holding := {record.revision for record in records} - stale:
        return min(holding)
    paths = sorted({path for _, path, _ in states})
    return serial.fingerprint(sorted(stale), paths, list(map(now, paths))) if stale else ""


def holds(record: Record) -> bool:
    """Return whether the files are still as the code found them."""
    return all(_state(path) == state for path, state in record.states.items() if path not in record.written)


def _state(path: str) -> State:
    with suppress(OSError, ValueError):
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return serial.fingerprint(sorted(name for name in os.listdir(path) if name != "__pycache__"))
        if stat.S_ISREG(status.st_mode):
            return [status.st_size, status.st_mtime_ns]
    return None


class Recorder:
    """Watches the user's code in one job. A module is imported only once, so what it finds serves every task."""

    _active: ClassVar["Recorder | None"] = None

    def __init__(self) -> None:
        self._states: dict[str, State] = {}
        self._written: set[str] = set()
        self._temporary_folders: list[str] = []
        _install_hook()

    @contextmanager
    def watching(self) -> Iterator[None]:
        before, Recorder._active = set(sys.modules), self
        try:
            yield
        finally:
            Recorder._active = None
        for name in sys.modules.keys() - before:
            if not isinstance(file := getattr(sys.modules[name], "__dict__", {}).get("__file__"), str):
                continue
            if not _is_installed(file):
                self._add(file)
                self.add_named_files(sys.modules[name])
            elif "." not in name and any(folder in file for folder in _LIBRARIES):
                self._add(file)  # Installing a library again writes all its files, so its first stands for them.

    def add_named_files(self, module: ModuleType) -> None:
        """Compiled libraries open their models unseen. So any string in the module that names a file counts too."""
        folder = os.path.dirname(str(module.__file__))
        values = [value for name, value in vars(module).items() if not name.startswith("__")]
        definitions = [value for value in values if isinstance(value, FunctionType | type)]
        for value in (value for value in definitions if value.__module__ == module.__name__):
            values += vars(value).values() if isinstance(value, type) else [value]
        for path in _paths(values, folder):
            if os.path.isfile(path) and path != module.__file__ and not _is_installed(os.path.abspath(path)):
                self._add(path)

    def add_settings(self, settings: dict[str, Any], folder: Path) -> None:
        """Add the files that the settings name, and those in a folder that they name, unless the project lies in it."""
        for path in _paths(settings.values(), str(folder)):
            if os.path.isfile(path):
                self._add(path)
            elif os.path.isdir(path) and not Path.cwd().is_relative_to(os.path.realpath(path)):
                for parent, folders, names in os.walk(path):
                    folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
                    for name in names:
                        self._add(os.path.join(parent, name))

    def record(self, stage: str, revision: str, output: Path) -> Record:
        """Paths below the working directory are relative, so that a project can be moved."""
        ignored = (*_SYSTEM, *self._temporary_folders, os.path.join(os.path.abspath(output), ""))
        here = os.path.join(os.getcwd(), "")
        found = sorted(item for item in self._states.items() if not item[0].startswith(ignored))
        states = {path.removeprefix(here): state for path, state in found}
        return Record(stage, revision, states, sorted(path.removeprefix(here) for path in self._written))

    def _add(self, path: str) -> None:
        if (path := os.path.abspath(path)) not in self._states:
            self._states[path] = None  # Looking at a folder is an event too.
            self._states[path] = _state(path)

    @classmethod
    def on_event(cls, event: str, arguments: tuple[Any, ...]) -> None:
        if (self := cls._active) is None or event not in _EVENTS:
            return
        given, caller = arguments[event == "os.rename"], str(sys._getframe(1).f_globals.get("__name__"))
        if not isinstance(given, str | bytes | os.PathLike) or caller.startswith(_IMPORTERS):
            return
        if _is_installed(path := os.path.abspath(os.fsdecode(given))):
            return
        if event == "tempfile.mkdtemp":
            self._temporary_folders.append(path)
        elif event == "os.rename" or (event == "open" and arguments[2] & os.O_ACCMODE != os.O_RDONLY):
            self._written.add(path)
        else:
            self._add(path)


@cache
def _install_hook() -> None:
    """An audit hook cannot be removed, so one serves the process."""
    sys.addaudithook(Recorder.on_event)


def _is_installed(path: str) -> bool:
    return any(folder in path for folder in _LIBRARIES) or path.startswith(_OURS_AND_PYTHONS)


def _paths(values: Iterable[object], folder: str) -> Iterator[str]:
    """Yield what each string in the values would name, from the working directory and from the code's folder."""
    for text in {text for value in values for text in _strings(value) if 0 < len(text) < _LONGEST_PATH}:
        yield from (os.path.expanduser(text), os.path.join(folder, text))


def _strings(value: object, depth: int = 0) -> Iterator[str]:
    """Yield the strings and paths in a value, a function's constants and defaults among them."""
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, FunctionType):
        yield from _strings([value.__code__, value.__defaults__, value.__kwdefaults__], depth)
    elif isinstance(value, CodeType):
        yield from _strings(value.co_consts, 0)
    elif isinstance(value, list | tuple | dict) and len(value) <= 1000 and depth < 3:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item, depth + 1)
