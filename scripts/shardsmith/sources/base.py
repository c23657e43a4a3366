"""What a reader is given, and what it reports besides its blocks."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from shardsmith.core.files import stamp_of

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.core.errors import InputError
    from shardsmith.sources.spaces import Positions


PATH = "path"
"""The field that has the path of a plain text file within its source."""


@dataclass(frozen=True)
class Reading:
    """How to read a source. Every field is plain JSON, so that a job can be given it."""

    text: str | None
    """The dotted path of the text field; None where records are kept as they are."""
    documents: str
    separator: str | None
    encoding: str | None
    on_error: str
    shard_size: int
    columns: dict[str, str] | None = None
    """With `text` None: new name to dotted path. None keeps every column."""
    classes: list[str] | None = None
    """For folders of images: the names of the class folders. A label is a position in this list."""
    optional: list[str] | None = None
    """The paths in `columns` that a JSON record may lack. They are then null."""
    key: str = "columns"
    """The config key that names the other paths, for messages."""
    as_json: list[str] | None = None
    """The names in `columns` that are given as JSON text, whatever their type. Any file may lack an optional one."""
    class_depth: int = 1
    """How many levels above an image its class folder is."""
    joined: str | None = None
    """The `schema` of the source's `Join`, if its media files have sidecars or metadata."""
    partitions: dict[str, str] | None = None
    """The columns that folders such as lang=en give, each with its type: int64 or string."""
    is_split_given: bool = False
    """Whether the config names the split, so that the paths within an archive need not agree with it."""
    root: str | None = None
    """What precedes the path within the source in a file's own path. It is set only if the field `path` is read."""
    plugin_kinds: list[str] | None = None
    """The classes of the plugins' kinds that may read these files. An edit to a plugin changes their module's name."""
    kind: str | None = None
    """The kind that the config names. Without one, each file's name and first bytes decide."""
    json_field: str | None = None
    """This and the fields below are the config's keys of the same names, which settle a file's dialect."""
    json_orient: str | None = None
    csv_escape: str | None = None
    csv_columns: list[str] | None = None

    def may_lack(self, name: str) -> bool:
        """Whether a whole file may be without this column."""
        path = (self.columns or {}).get(name)
        return (name in (self.as_json or ()) or path == PATH) and path in (self.optional or ())


class Remote(str):
    """A URL, or the path of an archive's member, pinned to the content that was listed. Other content is an error."""

    size: int
    version: str
    start: bytes
    """Its first bytes, if they have been fetched."""

    def __new__(cls, url: str, size: int = 0, version: str = "", start: bytes = b"") -> Remote:
        self = super().__new__(cls, url)
        self.size, self.version, self.start = size, version, start
        return self


Stamp = tuple[str, int, int | str]
"""A file's path, size and version: the time of a local file, the hash of a remote one, the `Place` of a member."""


UNASKED = "unasked"
"""The version of a file of a long list. Its size is an estimate, until whatever opens the file asks its store."""
ONE_PIECE = "whole:"
"""The start of the version of a file that its server gives only from the first byte on."""


def is_one_piece(version: int | str) -> bool:
    """Return whether it is that of a file which the planner neither weighs by its content nor cuts."""
    return isinstance(version, str) and (version == UNASKED or version.startswith(ONE_PIECE))


class Place(NamedTuple):
    """Where a member lies in its archive. As JSON, it is the member's version."""

    path_length: int
    """That of the archive's path, with which the member's starts."""
    archive_size: int
    archive_version: int | str
    is_in_stream: bool
    """Whether the archive is compressed as a whole, and so can be read only from its start."""
    offset: int
    """In a tar, that of the content once the tar is decompressed. In a zip, that of the header."""
    zipped: list[int] | None
    """In a zip: the method of compression, the compressed size and the CRC."""

    @staticmethod
    def of(version: int | str) -> Place | None:
        return Place(*json.loads(version)) if is_member(version) else None  # type: ignore[arg-type]

    def as_version(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    def archive(self, member: str) -> Stamp:
        return member[: self.path_length], self.archive_size, self.archive_version


def is_member(version: int | str) -> bool:
    return isinstance(version, str) and version.startswith("[")


def outermost(stamp: Stamp) -> Stamp:
    """The file on disk or in a store that a file is, or lies in."""
    place = Place.of(stamp[2])
    return outermost(place.archive(stamp[0])) if place else stamp


def stream_of(stamp: Stamp) -> Stamp | None:
    """The outermost of the archives around a member that can be read only from their start, if there is one."""
    if not (place := Place.of(stamp[2])):
        return None
    archive = place.archive(stamp[0])
    return stream_of(archive) or (archive if place.is_in_stream else None)


def is_deflated(version: int | str) -> bool:
    """Whether it is that of a member which its zip has compressed, by any method."""
    place = Place.of(version)
    return bool(place and place.zipped and place.zipped[0])


def printable(path: str) -> bytes:
    """Return a path as valid UTF-8, with an escape such as \\xe9 for each byte that is not."""
    return os.fsencode(path).decode(errors="backslashreplace").encode()


def stamped(path: str) -> Stamp:
    if isinstance(path, Remote):
        return str(path), path.size, path.version
    size, time = stamp_of(path)
    return path, size, time


def pinned(stamp: Stamp) -> str:
    path, size, version = stamp
    return Remote(path, size, version) if isinstance(version, str) else path


NO_ROW = "no metadata file has a row for it", "Add a row with its `file_name`, remove the file"
"""The problem and the cure."""


@dataclass(frozen=True, eq=False)
class Join:
    """What the media files of a source share."""

    schema: str
    """The columns that sidecars and metadata files add, from `schemas.encode`."""
    has_own_labels: bool = False
    """Whether those columns take the place of the labels that class folders would give."""
    rows: pa.RecordBatch | None = None
    """Those of the metadata files. A job has only the rows of its part."""
    tables: Sequence[Stamp] = ()
    """The metadata files."""


class Unjoined(NamedTuple):
    """A bad record that is no media file: a row of a metadata file, or a sidecar."""

    file: str
    unit: str
    number: int
    problem: str
    cure: str


class Joined(NamedTuple):
    """One media file's share of a join."""

    join: Join
    sidecars: tuple[Stamp, ...] = ()
    row: int | None = None
    """Its position in `join.rows`."""
    unjoined: tuple[Unjoined, ...] = ()
    """The source's last file carries them all, so that one job accounts for them."""

    @property
    def lacks_row(self) -> bool:
        return self.row is None and self.join.rows is not None


class Span(NamedTuple):
    """A file, or a range of it as `cut` gave it."""

    path: str
    start: int = 0
    stop: int | None = None
    """None for the whole file."""
    origin: str | None = None
    """The user's file, where `path` is our unpacked copy of it. Messages name this one."""
    joined: Joined | None = None


class Rejected(NamedTuple):
    file: str
    line: int
    """From 1, counted from the start of the span; a row in a table, a record in a JSON array."""
    reason: str


@dataclass
class Tally:
    """The account of a part: `read` is the documents yielded plus all of `dropped`."""

    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    """By reason: "empty" or "invalid"."""
    repaired: int = 0
    """Documents in which a lone surrogate became U+FFFD."""
    other: Counter[str] = field(default_factory=Counter)
    """Further figures for the manifest, such as the records of a WARC that are no pages."""
    lines: int = 0
    """The lines (or rows) that the spans cover, to number those of the file's next range."""
    rejected: list[Rejected] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    rows: int = 0
    """The rows of the blocks: a large document has one for each piece."""
    runs: list[tuple[Positions, Positions]] = field(default_factory=list)
    """The rows that do not lie one line below the row before, and their places."""
    limit: int | None = None
    """The most records to read. Readers parse a chunk at a time, and so go beyond it."""
    drops: list[tuple[str, Sequence[int] | Positions]] = field(default_factory=list)
    """Reasons, and the places of the records that were dropped for them."""
    postponed: InputError | None = None
    """With a limit: the first bad record, which is an error only if it proves to lie within the limit."""

    def drop(self, reason: str, places: Sequence[int] | Positions) -> None:
        self.dropped[reason] += len(places)
        if len(places):
            self.drops.append((reason, places))


FILE_STEP = 1 << 36
"""More than the lines of any span, so that one number can name a span and a line."""

TEXT_BLOCK = 4 << 20
"""About this many bytes make a block of documents, and at most about this many a piece of a large one."""

RECORD_BLOCK = 8 << 20

LONGEST_RECORD = 256 << 20
"""A line, a JSON record or a CSV row is held whole, so one that goes on beyond this is refused."""

SCHEMA_SAMPLE = 2 << 20
"""Where a file has no schema, one is inferred from the records that start within this many bytes."""
