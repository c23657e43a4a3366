"""Lists the files of a source. It runs while the workflow is parsed, so it writes nothing and opens no file."""

import fnmatch
import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from shardsmith.errors import InputError, ShardsmithError
from shardsmith.files import WORK
from shardsmith.sources.names import kind_by_name

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    "test": "test",
}
_SPLIT_WORD = re.compile(rf"(?:^|[-._ 0-9])({'|'.join(_SPLITS)})(?:$|[-._ 0-9])")
_SPLIT_FOLDER = re.compile(rf"({'|'.join(_SPLITS)})(?:[-._ ]?(?:set|images|data|[0-9]+))?", re.IGNORECASE | re.ASCII)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_WILDCARD = re.compile(r"[*?[]")
_JUNK = re.compile(
    r"\.|_(?:started|committed)_[0-9]"
    r"|(?:_SUCCESS|_temporary|_metadata|_common_metadata|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini)$"
)
_COMPANION = re.compile(
    r"(?:(?i:readme|licen[cs]e)|LICEN[CS]E-[\w-]+|COPYING|NOTICE|CITATION|CHANGELOG|AUTHORS|CONTRIBUTING|DATASHEET"
    r"|MD5SUMS|SHA[0-9]+SUMS)(?i:\.md|\.txt|\.rst|\.cff)?"
    r"|(?:dataset_infos?|dataset_dict|state)\.json|cache-[0-9a-f]{16}(?:_[0-9]+_of_[0-9]+)?\.arrow"
)


class Found(NamedTuple):
    path: str
    """Can be opened from the working directory."""
    name: str
    """The path within the source."""
    size: int
    mtime_ns: int
    split: str


def find_files(pattern: str, exclude: Path) -> list[Found]:
    """The data files of a file, folder or glob, sorted by name. `exclude` is the output folder."""
    if _URL.match(pattern):
        raise ShardsmithError(f"{pattern}: URLs are not supported as input. Download the data and give its path.")
    root, parts = _fixed_prefix(pattern if os.path.lexists(pattern) else os.path.expanduser(pattern))
    real, output = os.path.realpath(root), os.path.realpath(exclude)
    if _is_within(real, output):
        raise ShardsmithError(
            f"The input {pattern} lies in the output folder {exclude}, which is never read. Choose another `output`."
        )
    try:
        if os.path.isdir(root or "."):
            files = _without_companions(list(_Walk(parts or ["**"], output, real).files(root, "", (real,), {0})))
        else:
            files = [_single(root)] if os.path.lexists(root) and not parts else []
    except OSError as error:
        raise _unreachable(error) from error
    if not files:
        raise ShardsmithError(
            f"No data file matches the input {pattern} (from {os.getcwd()}). Give `input` a file, a folder or a glob; "
            "hidden files and the outputs of Shardsmith do not count."
        )
    return sorted(files, key=lambda file: os.fsencode(file.name))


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
    while parts and (not _WILDCARD.search(parts[0]) or os.path.lexists(os.path.join(root, parts[0]))):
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
    """Matches a glob while it walks, so that it enters only folders that can hold a match.

    A state is the number of the glob's parts that a path has matched. A folder that matches them all is taken whole.
    """

    def __init__(self, parts: list[str], output: str, root: str) -> None:
        self.parts = parts if parts[-1] == "**" else [*parts, "**"]
        self.patterns = [re.compile(fnmatch.translate(part)) for part in self.parts]
        self.output, self.root = output, root
        self.real_folder = lru_cache(maxsize=None)(os.path.realpath)
        self.in_output = lru_cache(maxsize=None)(self._in_output)

    def files(self, folder: str, prefix: str, trail: tuple[str, ...], states: set[int]) -> Iterator[Found]:
        """`trail` has the real paths of the folders entered so far, this one last."""
        with os.scandir(folder or ".") as listing:
            entries = list(listing)
        if any(entry.name == WORK and entry.is_dir() for entry in entries):
            return
        states, end = self._past_stars(states), len(self.parts) - 1
        for entry in entries:
            if not (reached := self._advance(states, entry.name)):
                continue
            path, name = entry.path if folder else entry.name, prefix + entry.name
            target = self._target(trail[-1], entry.name) if entry.is_symlink() else None
            if target and (target == self.output or self.in_output(os.path.dirname(target))):
                continue
            if entry.is_dir():
                real = target or os.path.join(trail[-1], entry.name)
                if real != self.output and not (target and any(_is_within(seen, real) for seen in trail)):
                    yield from self.files(path, name + "/", (*trail, real), reached)
            elif end in reached or end in self._past_stars(reached):
                if stat.S_ISREG((status := entry.stat()).st_mode):
                    yield Found(path, name, status.st_size, status.st_mtime_ns, split_of(name))
            elif target:
                self._check_link(entry, states)

    def _check_link(self, entry: os.DirEntry[str], states: set[int]) -> None:
        """A dangling link where the glob asks for a folder would otherwise be missing data that nobody hears of."""
        if any(self.parts[state] != "**" and self.patterns[state].match(entry.name) for state in states):
            entry.stat()

    def _past_stars(self, states: set[int]) -> set[int]:
        """`**` may match no folder at all."""
        states = set(states)
        for state, part in enumerate(self.parts[:-1]):
            if part == "**" and state in states:
                states.add(state + 1)
        return states

    def _advance(self, states: set[int], name: str) -> set[int]:
        """Junk is matched only by a part that spells it out, or that starts with the same dot or underscore."""
        is_junk = _JUNK.match(name)
        reached = set()
        for state in states:
            part = self.parts[state]
            if is_junk and part[:1] != name[0]:
                continue
            if part == "**":
                reached.add(state)
            elif part == name or self.patterns[state].match(name):
                reached.add(state + 1)
        return reached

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
