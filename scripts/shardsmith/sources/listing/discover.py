"""Lists the files of a source. It runs while the workflow is parsed, so it writes nothing and opens no file."""

import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.sources.base import Join, Joined, Span, Stamp
from shardsmith.sources.listing.globs import WILDCARD, Glob, States
from shardsmith.sources.listing.splits import split_of

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_COMPANION = re.compile(
    r"(?:(?i:readme|licen[cs]e)|LICEN[CS]E-[\w-]+|COPYING|NOTICE|CITATION|CHANGELOG|AUTHORS|CONTRIBUTING|DATASHEET"
    r"|MD5SUMS|SHA[0-9]+SUMS)(?i:\.md|\.txt|\.rst|\.cff)?"
    r"|(?:dataset_infos?|dataset_dict|state)\.json|cache-[0-9a-f]{16}(?:_[0-9]+_of_[0-9]+)?\.arrow"
)


class Found(NamedTuple):
    path: str
    """Can be opened from the working directory, or is a `Remote`."""
    name: str
    """The path within the source."""
    size: int
    version: int | str
    """As in a `Stamp`."""
    split: str
    stated_splits: tuple[str, ...] = ()
    """Those that its repository puts it in. With none, `split` is what a word in its name suggests."""
    joined: Joined | None = None
    """Of a media file: its sidecars and its row of metadata."""

    @property
    def span(self) -> Span:
        return Span(self.path, joined=self.joined)

    def stating(self, *splits: str) -> "Found":
        return self._replace(split=splits[0], stated_splits=splits)


def join_of(files: list[Found]) -> Join | None:
    return next((file.joined.join for file in files if file.joined), None)


def joined_stamps(files: list[Found]) -> list[Stamp]:
    """Return the metadata files and the sidecars that belong to these files."""
    if not (join := join_of(files)):
        return []
    return [*join.tables, *(stamp for file in files if file.joined for stamp in file.joined.sidecars)]


def evenly(files: list[Found], count: int) -> list[Found]:
    """Return up to `count` files that are not empty, evenly spaced from the first on."""
    files = [file for file in files if file.size]
    return files if len(files) <= count else [files[number * len(files) // count] for number in range(count)]


class Listed(NamedTuple):
    files: list[Found]
    is_single: bool
    """Whether the source names one file outright."""


def list_files(pattern: str, exclude: Path, destination: str = "") -> Listed:
    """The files of a file, folder or glob, but for hidden ones and the outputs of Shardsmith.

    `exclude` is the output folder, and `destination` the config's `output`, which may be a URL.
    """
    return _remote_files(pattern, destination) if _URL.match(pattern) else _local_files(pattern, exclude)


def _remote_files(pattern: str, destination: str) -> Listed:
    from shardsmith.sources.listing.objects import find_objects

    objects, is_single = find_objects(pattern, destination)
    return Listed([Found(file, name, file.size, file.version, split_of(name)) for name, file in objects], is_single)


def _local_files(pattern: str, exclude: Path) -> Listed:
    root, parts = _fixed_prefix(pattern if os.path.lexists(pattern) else os.path.expanduser(pattern))
    real, output = os.path.realpath(root), os.path.realpath(exclude)
    if _is_within(real, output):
        raise ShardsmithError(
            f"The input {pattern} lies in the output folder {exclude}, which is never read. Choose another `output`."
        )
    try:
        if os.path.isdir(root or "."):
            glob = Glob(parts)
            return Listed(list(_Walk(glob, output, real).files(root, "", (real,), glob.start)), False)
        return Listed([single_file(root)] if os.path.lexists(root) and not parts else [], True)
    except OSError as error:
        raise _unreachable(error) from error


def _fixed_prefix(pattern: str) -> tuple[str, list[str]]:
    """The leading path that is meant literally, and the parts of the glob below it."""
    root, parts = "/" if pattern.startswith("/") else "", [part for part in pattern.split("/") if part]
    while parts and (not WILDCARD.search(parts[0]) or os.path.lexists(os.path.join(root, parts[0]))):
        root = os.path.join(root, parts.pop(0))
    return root, [part for part in parts if part != "."] if pattern else [""]


def single_file(path: str) -> Found:
    status, name = os.stat(path), os.path.basename(path)
    if not stat.S_ISREG(status.st_mode):
        raise InputError(path, "is a pipe or a device, not a file", "Save the data to a file first")
    return Found(path, name, status.st_size, status.st_mtime_ns, split_of(name))


def without_companions(files: list[Found]) -> list[Found]:
    """A README and its like are data only where there is nothing else, or nothing but Markdown."""
    data = [file for file in files if not _COMPANION.fullmatch(file.name.rpartition("/")[2])]
    if all(file.name.lower().endswith(".md") for file in data):
        return [file for file in files if file.name.lower().endswith(".md")] or files
    return data


def _unreachable(error: OSError) -> InputError:
    path = os.fsdecode(error.filename)
    if os.path.islink(path) and not isinstance(error, PermissionError):
        return InputError(path, f"is a link to {os.readlink(path)}, which leads nowhere", "Restore or remove it")
    return InputError(path, f"cannot be read ({error.strerror})", "Check that you may read it")


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class _Walk:
    def __init__(self, glob: Glob, output: str, root: str) -> None:
        self.glob, self.output, self.root = glob, output, root
        self.real_folder = lru_cache(maxsize=None)(os.path.realpath)
        self.in_output = lru_cache(maxsize=None)(self._in_output)

    def files(self, folder: str, prefix: str, trail: tuple[str, ...], states: States) -> Iterator[Found]:
        """`trail` has the real paths of the folders entered so far, this one last."""
        with os.scandir(folder or ".") as listing:
            entries = list(listing)
        if any(entry.name == WORK and entry.is_dir() for entry in entries):
            return
        for entry in entries:
            if not (reached := self.glob.advance(states, entry.name)):
                continue
            path, name = entry.path if folder else entry.name, prefix + entry.name
            target = self._target(trail[-1], entry.name) if entry.is_symlink() else None
            if target and (target == self.output or self.in_output(os.path.dirname(target))):
                continue
            if entry.is_dir():
                real = target or os.path.join(trail[-1], entry.name)
                if real != self.output and not (target and any(_is_within(seen, real) for seen in trail)):
                    yield from self.files(path, name + "/", (*trail, real), reached)
            elif self.glob.is_matched(reached):
                if stat.S_ISREG((status := entry.stat()).st_mode):
                    yield Found(path, name, status.st_size, status.st_mtime_ns, split_of(name))
            elif target and self.glob.asks_for(states, entry.name):
                entry.stat()  # a dangling link in place of a folder would be missing data that nobody hears of

    def _target(self, folder: str, name: str) -> str:
        """The real path of a link. Links come by the thousand, and mostly lead into the same few folders."""
        parent, base = os.path.split(os.path.join(folder, os.readlink(os.path.join(folder, name))))
        target = os.path.join(self.real_folder(parent), base)
        return os.path.realpath(target) if base in ("", ".", "..") or os.path.islink(target) else target

    def _in_output(self, folder: str) -> bool:
        """Whether a folder lies in our output, or in another that the source does not itself lie in."""
        if _is_within(self.root, folder):
            return False
        return folder == self.output or os.path.isdir(f"{folder}/{WORK}") or self.in_output(os.path.dirname(folder))
