"""Replaces archives by their members, as if each were a folder."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal

from shardsmith.core.errors import InputError
from shardsmith.sources import names, registry
from shardsmith.sources.base import UNASKED, Place, Reading, Remote, Stamp, is_deflated, is_member, outermost, stamped
from shardsmith.sources.listing import splits
from shardsmith.sources.listing.archives import entries, listings, samples
from shardsmith.sources.listing.discover import Found, without_companions
from shardsmith.sources.listing.globs import Glob, States
from shardsmith.sources.streams import contents
from shardsmith.sources.streams.compression import require_within_limit
from shardsmith.sources.streams.fetching import asked

DEEPEST = 4
"""The most archives around a file."""
MANY, SMALL = 100, 8 << 20
"""So many small archives of plain text, as OpenWebText has, are not listed here. Jobs list them as they read them."""
_THREADS = 8
_ENTRY_COST = 512
"""What a member counts for besides its content, so that the limit bounds their number too."""


def form_of(file: Stamp) -> Literal["zip", "tar", "webdataset"] | None:
    """Return the name of an archive's kind, and None for any other file."""
    head = contents.plain(file)(0, 512)
    # Many other kinds of file are zips inside, so a zip must be named like one.
    if entries.is_zip(head):
        return "zip" if names.is_archive(file[0]) else None
    if entries.is_tar(head) or (names.kind_by_name(file[0]) is registry.named("tar") and b"\0" in head):
        return "webdataset" if samples.is_webdataset(file) else "tar"
    return None


def is_folder(file: Found) -> bool:
    """Return whether the file is an archive that is read as its members."""
    return may_be_archive(file) and form_of(_stamp(file)) in ("zip", "tar")


def opened(files: list[Found], parts: Sequence[str] = ()) -> list[Found]:
    """The files, with the members that match the parts of a glob in place of each archive."""
    glob = Glob(list(parts))
    return list(_Opener(glob).files([(file, glob.start) for file in files], None))


def within(path: str, reading: Reading) -> list[Remote]:
    """The members of an archive that the planner has left closed, in the order that it would have given them."""
    glob = Glob([])
    files = _Opener(glob).members((Found(path, "", *stamped(path)[1:], "train"), glob.start), None)
    files = sorted(without_companions(files), key=lambda file: os.fsencode(file.name))
    for file in files:
        splits.require_same(path, file.name, reading)
        splits.require_unnamed(path, file.name, reading)
    return [file.path for file in files if isinstance(file.path, Remote)]


class _Total:
    """The bytes in one archive of the input, with those of the archives within it."""

    def __init__(self, archive: Stamp) -> None:
        self._outermost, self._bytes = outermost(archive), 0

    def add(self, size: int) -> None:
        self._bytes += size
        require_within_limit(*self._outermost[:2], self._bytes)


_Reached = tuple[Found, States]


class _Opener:
    def __init__(self, glob: Glob) -> None:
        self._glob = glob

    def files(self, given: list[_Reached], total: _Total | None) -> Iterator[Found]:
        """`total` is None for files that lie in no archive."""
        candidates = {file.path: (file, states) for file, states in given if may_be_archive(file)}
        if len(candidates) > MANY:
            candidates = self._worth_listing(candidates)
        if total or len(candidates) < 2:
            listed = [self._if_archive(own, total) for own in candidates.values()]
        else:  # Listing is mostly waiting for a store or a decompressor.
            with ThreadPoolExecutor(_THREADS) as pool:
                listed = list(pool.map(partial(self._if_archive, total=None), candidates.values()))
        members = dict(zip(candidates, listed, strict=True))
        for file, states in given:
            if (own := members.get(file.path)) is not None:
                yield from own
            elif self._glob.is_matched(states):
                yield file

    def _worth_listing(self, candidates: dict[str, _Reached]) -> dict[str, _Reached]:
        """Judges by the first. A job still opens any archive that it meets."""
        first, states = min(candidates.values(), key=lambda own: own[0].name)
        if not self._glob.is_matched(states):
            return candidates
        if (form := form_of(_stamp(first))) in (None, "webdataset"):
            return {} if form else {path: own for path, own in candidates.items() if names.is_archive(path)}
        is_plain = all(
            not names.is_media(file.name) and not splits.named_split(file.name[len(first.name) :])
            for file in self.members((first, states), None)
        )
        return {path: own for path, own in candidates.items() if own[0].size > SMALL or not is_plain}

    def _if_archive(self, reached: _Reached, total: _Total | None) -> list[Found] | None:
        """A WebDataset is a folder too if the glob goes on within it."""
        form = form_of(_stamp(reached[0]))
        is_opened = form and not (form == "webdataset" and self._glob.is_matched(reached[1]))
        return self.members(reached, total) if is_opened else None

    def members(self, reached: _Reached, total: _Total | None) -> list[Found]:
        (archive, states), glob = reached, self._glob
        path, size, version = stamp = _stamp(archive)
        if _depth(stamp) >= DEEPEST:
            raise InputError(path, f"is an archive within {DEEPEST} others", "Extract the outer ones first")
        total = total or _Total(stamp)
        is_in_stream = is_deflated(version) or bool(contents.compression(stamp))
        listed = listings.entries_of(stamp)
        total.add(sum(entry.size + _ENTRY_COST for entry in listed))
        found = []
        for entry in sorted(listed, key=lambda entry: entry.offset):
            own = glob.after(states, entry.name)
            if not (glob.is_matched(own) or (own and names.is_archive(entry.name))):
                continue
            if entry.problem:
                cure = f"Extract the archive, or leave this out with a glob such as {path}/**/*.txt"
                raise InputError(f"{path}/{entry.name}", entry.problem, cure)
            place = Place(len(path), size, version, is_in_stream, entry.offset, entry.zipped).as_version()
            name = f"{archive.name}/{entry.name}" if archive.name else entry.name
            member = Remote(f"{path}/{entry.name}", entry.size, place)
            split = archive.split if archive.stated_splits else splits.named_split(name) or archive.split
            found.append((Found(member, name, entry.size, place, split, archive.stated_splits), own))
        return list(self.files(found, total))


def _stamp(file: Found) -> Stamp:
    if file.version == UNASKED:
        return stamped(asked(Remote(file.path, file.size, UNASKED)))
    return str(file.path), file.size, file.version


def _depth(file: Stamp) -> int:
    place = Place.of(file[2])
    return 1 + _depth(place.archive(file[0])) if place else 0


def may_be_archive(file: Found) -> bool:
    """A compressed file whose name says no more may be a tar. Finding that out is not worth a request to a store."""
    if (kind := names.kind_by_name(file.path)) or not file.size:
        return bool(kind and kind.is_archive and file.size)
    return names.is_compressed(file.path) and (is_member(file.version) or not isinstance(file.path, Remote))
