"""The data files of a source and their splits, however the corpus is laid out."""

import os
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.urls import is_web
from shardsmith.core.wording import counted
from shardsmith.sources import names
from shardsmith.sources.base import is_member
from shardsmith.sources.listing import shard_names, splits
from shardsmith.sources.listing.discover import Found, list_files, without_companions
from shardsmith.sources.listing.split_doubts import is_train_named


class NoFiles(ShardsmithError):
    """A source has no data file. `place` has the path, and the folder in which a local one was looked for."""

    def __init__(self, place: str) -> None:
        super().__init__(place)
        self.place = place

    def __str__(self) -> str:
        return (
            f"No data file matches the input {self.place}. Give `input` a file, a folder or a glob; hidden files "
            "and the outputs of Shardsmith do not count."
        )


class FileLayout(NamedTuple):
    files: list[Found]
    """Sorted by name. An archive's members stand in its place."""
    notes: list[str]
    """What the user should hear of how they were chosen."""


def find(pattern: str, exclude: Path, destination: str = "", whole: bool = False) -> FileLayout:
    """The first arguments are those of `list_files`. With `whole`, a card leaves no data out, as a test set needs."""
    outer, inner = around_archive(pattern)
    (files, is_single), notes = list_files(outer, exclude, destination), list[str]()
    if inner and not any(names.is_archive(file.path) for file in files):  # A prefix in a store may be named like one.
        (files, is_single), inner = list_files(pattern, exclude, destination), []
    if not is_single:
        files, notes = _as_published(files, outer, pattern, whole)
    return _laid_out(FileLayout(files, notes), is_single, pattern, outer, inner, whole)


def of_list(location: str, base: str | None, exclude: Path) -> FileLayout:
    """Return the files that a list names, as if they were a folder's."""
    from shardsmith.sources.listing.lists import listed_files

    files, notes = listed_files(location, base, exclude)
    if left_out := {file.name for file in files} - {file.name for file in without_companions(files)}:
        notes.append(
            f"Left out of {location} as no data: {counted(len(left_out), 'file')}, such as {min(left_out)}. "
            "To read such a file, name it by `path`."
        )
    return _laid_out(FileLayout(shard_names.with_stated_splits(files), notes), False, location, location, [], False)


def _laid_out(
    found: FileLayout, is_single: bool, pattern: str, outer: str, inner: list[str], whole: bool
) -> FileLayout:
    files, notes = found
    if any(names.is_archive(file.path) or _is_nameless(file.path) for file in files):
        members = _opened(files, inner, is_single)
        if members != files:
            loose = [file for file in members if not is_member(file.version)]
            files, more = _as_published([file for file in members if is_member(file.version)], outer, pattern, whole)
            files, notes, is_single = loose + files, notes + more, False
    if not files:
        raise NoFiles(pattern if "://" in pattern else f"{pattern} (from {os.getcwd()})")
    files = files if is_single else _with_broader_splits(without_companions(files))
    return FileLayout(sorted(files, key=lambda file: os.fsencode(file.name)), notes)


def around_archive(pattern: str) -> tuple[str, list[str]]:
    """The pattern up to a part that is named like an archive, and the parts that go on within it."""
    parts = pattern.split("/")
    for count, outer in enumerate(accumulate(parts, "{}/{}".format), 1):
        if count == 3 and is_web(pattern):  # A host may end in .zip.
            continue
        if names.is_archive(outer) and any(parts[count:]) and not os.path.isdir(os.path.expanduser(outer)):
            return outer, [part for part in parts[count:] if part not in ("", ".")]
    return pattern, []


def _as_published(files: list[Found], source: str, pattern: str, whole: bool) -> FileLayout:
    """The files and splits that a Delta log, a card or the names of shards state."""
    notes: list[str] = []
    if any("_delta_log/" in file.name for file in files):
        from shardsmith.sources.listing import delta

        files = delta.current(files)
    if "@refs" in source or any(file.name.endswith("README.md") or "partial-" in file.name for file in files):
        from shardsmith.sources.listing import cards

        files, notes = cards.chosen(files, source, whole)
        if not (whole or "partial-" in pattern):
            cards.refuse_partial(files)
    return FileLayout(shard_names.with_stated_splits(files), notes)


def _is_nameless(path: str) -> bool:
    return names.is_compressed(path) and not names.kind_by_name(path)


def _opened(files: list[Found], inner: list[str], is_single: bool) -> list[Found]:
    """A lone archive is the source's folder, so its name is no part of its members' names."""
    from shardsmith.sources.listing.archives import members

    if not is_single:
        return members.opened(files, inner)
    opened = members.opened([files[0]._replace(name="")], inner)
    return files if [file.name for file in opened] == [""] else opened


def _with_broader_splits(files: list[Found]) -> list[Found]:
    held_out = {
        file.name: split
        for file in files
        if file.split == "train"
        and not file.stated_splits
        and (split := splits.broader_held_out_split(file.name))
        and not splits.is_in_title(file.name)
    }
    if not (held_out and is_train_named(files)):
        return files
    return [file._replace(split=held_out.get(file.name) or file.split) for file in files]
