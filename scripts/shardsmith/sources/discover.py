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
from shardsmith.sources.globs import WILDCARD, Glob, States
from shardsmith.sources.names import kind_by_name

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    "test": "test",
}
_SPLIT_WORD = re.compile(rf"(?:^|[-._ 0-9])({'|'.join(_SPLITS)})(?:$|[-._ 0-9])")
_SPLIT_FOLDER = re.compile(rf"({'|'.join(_SPLITS)})(?:[-._ ]?(?:set|images|data|[0-9]+))?", re.IGNORECASE | re.ASCII)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_COMPANION = re.compile(
    r"(?:(?i:readme|licen[cs]e)|LICEN[CS]E-[\w-]+|COPYING|NOTICE|CITATION|CHANGELOG|AUTHORS|CONTRIBUTING|DATASHEET"
    r"|MD5SUMS|SHA[0-9]+SUMS)(?i:\.md|\.txt|\.rst|\.cff)?"
    r"|(?:dataset_infos?|dataset_dict|state)\.json|cache-[0-9a-f]{16}(?:_[0-9]+_of_[0-9]+)?\.arrow"
)


class NoFiles(ShardsmithError):
    """A source has no data file."""


class Found(NamedTuple):
    path: str
    """Can be opened from the working directory, or is a `Remote`."""
    name: str
    """The path within the source."""
    size: int
    version: int | str
    """As in a `Stamp`."""
    split: str


def find_files(pattern: str, exclude: Path, destination: str = "") -> list[Found]:
    """The data files of a file, folder or glob, sorted by name.

    `exclude` is the output folder, and `destination` the config's `output`, which may be a URL.
    """
    is_url = _URL.match(pattern)
    if not (files := _remote_files(pattern, destination) if is_url else _local_files(pattern, exclude)):
        raise NoFiles(
            f"No data file matches the input {pattern}{'' if is_url else f' (from {os.getcwd()})'}. Give `input` a "
            "file, a folder or a glob; hidden files and the outputs of Shardsmith do not count."
        )
    return sorted(files, key=lambda file: os.fsencode(file.name))


def _remote_files(pattern: str, destination: str) -> list[Found]:
    from shardsmith.sources.objects import find_objects

    objects, is_single = find_objects(pattern, destination)
    files = [Found(file, name, file.size, file.version, split_of(name)) for name, file in objects]
    return files if is_single else _without_companions(files)


def _local_files(pattern: str, exclude: Path) -> list[Found]:
    root, parts = _fixed_prefix(pattern if os.path.lexists(pattern) else os.path.expanduser(pattern))
    real, output = os.path.realpath(root), os.path.realpath(exclude)
    if _is_within(real, output):
        raise ShardsmithError(
            f"The input {pattern} lies in the output folder {exclude}, which is never read. Choose another `output`."
        )
    try:
        if os.path.isdir(root or "."):
            glob = Glob(parts)
            return _without_companions(list(_Walk(glob, output, real).files(root, "", (real,), glob.start)))
        return [_single(root)] if os.path.lexists(root) and not parts else []
    except OSError as error:
        raise _unreachable(error) from error


def class_names(files: list[Found]) -> list[str] | None:
    """The sorted names of the folders that hold images, but for split folders. None if there is no image."""
    folders = {tuple(file.name.split("/")[:-1]) for file in files if kind_by_name(file.name) == "image"}
    if not folders:
        return None
    classes = {folder for folder in folders if folder and not _is_split_folder(folder)}
    parents = {folder[:-1] for folder in classes}
    vehicles = {folder for folder in folders if folder[-1:] == ("train",) and folder[:-1] in parents}
    return sorted({folder[-1] for folder in classes | vehicles})


def split_of(name: str) -> str:
    """The outermost folder that names a split decides, and else the file's own name."""
    folder, _, base = name.rpartition("/")
    split = _folder_split(folder, kind_by_name(base) == "image")
    return split or (_SPLITS[match[1]] if (match := _SPLIT_WORD.search(base)) else "train")


@lru_cache(maxsize=1024)
def _folder_split(folder: str, holds_images: bool) -> str | None:
    parts = folder.split("/")
    for depth, part in enumerate(parts, 1):
        may_be_class = holds_images and depth == len(parts)  # such as test_tube
        if match := _SPLIT_FOLDER.fullmatch(part) or (None if may_be_class else _SPLIT_WORD.search(part)):
            return _SPLITS[match[1].lower()]
    return None


def _is_split_folder(folder: tuple[str, ...]) -> bool:
    return bool(_SPLIT_FOLDER.fullmatch(folder[-1])) and not _folder_split("/".join(folder[:-1]), False)


def _fixed_prefix(pattern: str) -> tuple[str, list[str]]:
    """The leading path that is meant literally, and the parts of the glob below it."""
    root, parts = "/" if pattern.startswith("/") else "", [part for part in pattern.split("/") if part]
    while parts and (not WILDCARD.search(parts[0]) or os.path.lexists(os.path.join(root, parts[0]))):
        root = os.path.join(root, parts.pop(0))
    return root, [part for part in parts if part != "."] if pattern else [""]


def _single(path: str) -> Found:
    status, name = os.stat(path), os.path.basename(path)
    if not stat.S_ISREG(status.st_mode):
        raise InputError(path, "is a pipe or a device, not a file", "Save the data to a file first")
    return Found(path, name, status.st_size, status.st_mtime_ns, split_of(name))


def _without_companions(files: list[Found]) -> list[Found]:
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
