"""What a reader is given, and what it reports besides its blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from shardsmith.core.errors import InputError
    from shardsmith.sources.spaces import Positions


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

    def may_lack(self, name: str) -> bool:
        """Whether a whole file may be without this column."""
        return name in (self.as_json or ()) and (self.columns or {})[name] in (self.optional or ())


class Remote(str):
    """A URL that stands where a path does, pinned to the content that was listed. Other content is an error."""

    size: int
    version: str
    start: bytes
    """Its first bytes, if they have been fetched."""

    def __new__(cls, url: str, size: int = 0, version: str = "", start: bytes = b"") -> Remote:
        self = super().__new__(cls, url)
        self.size, self.version, self.start = size, version, start
        return self


Stamp = tuple[str, int, int | str]
"""A file's path, size and version: the time of a local file, and the hash of a remote one."""


def pinned(stamp: Stamp) -> str:
    path, size, version = stamp
    return Remote(path, size, version) if isinstance(version, str) else path


class Span(NamedTuple):
    """A file, or a range of it as `cut` gave it."""

    path: str
    start: int = 0
    stop: int | None = None
    """None for the whole file."""
    origin: str | None = None
    """The user's file, where `path` is our unpacked copy of it. Messages name this one."""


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
