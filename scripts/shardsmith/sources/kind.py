"""What a kind of input declares, and the ways in which a large file is cut. Cheap to import."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from shardsmith.sources import streams
from shardsmith.sources.base import Reading, Span, Tally
from shardsmith.sources.ranges import byte_ranges, unit_ranges
from shardsmith.sources.streams import File

if TYPE_CHECKING:
    import pyarrow as pa

Ranges = list[tuple[int, int]]
LEAVE_OUT = "Leave it out of `input`, for example with a glob such as data/**/*.txt"


class Reader(Protocol):
    """Parses the files of one kind. It is a module or an object, and only jobs and probes import it."""

    def schema(self, file: File, reading: Reading) -> pa.Schema:
        """Return the schema of the file's records, after `columns`."""

    def read(
        self, files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None
    ) -> Iterator[pa.RecordBatch]:
        """Yield blocks of records, or of documents if there is no schema. Several files are all small and whole."""


class DialectQuestion(NamedTuple):
    """The words of the error for a file that seems to need a key such as `json_field`."""

    problem: str
    otherwise: str


class Kind:
    """A kind of input file. This class cuts a large file by bytes, and its subclasses cut in other ways."""

    name: str
    """What the config's `kind` calls it. `register` sets it."""
    title = ""
    """What `init` calls it."""
    suffixes: Sequence[str] = ()
    """The suffixes of its files, in lower case and without the dot."""
    compressed_suffixes: Sequence[str] = ()
    """Further suffixes, which also say that the file is compressed, as tgz does."""
    first_bytes: bytes | None = None
    """A regular expression for the start of a decompressed file. Text is matched as UTF-8 with LF for any line end."""
    unit = "line"
    """What the place of a record counts, in messages and origins. It is empty if a file is one record."""

    is_binary = False
    """Whether its bytes are read without decoding. Its `first_bytes` then overrule any suffix."""
    is_plain_text = False
    """Whether its files have no structure, so that another kind's `first_bytes` overrule their suffix."""
    is_media = False
    """Whether each file is one record, whose folder names its class."""
    is_archive = False
    may_be_compressed = True
    compresses_itself: Literal["never", "sometimes", "usually"] = "never"
    """Whether a file may hold much more than its size, though its name has no suffix such as .gz."""
    is_quick_to_parse = False
    """Whether it is parsed at about a disk's speed, so that reading it again costs less than keeping a copy."""
    seeks_when_compressed = False
    """Whether a compressed file, too, may be cut without a copy, and is quick to read."""
    first_step: str | None = None
    """The step that its records need before they are text. A source that lacks the step gets it in front."""
    always_read: Sequence[str] = ()
    """Fields that are read even if nothing needs them, so that naming one later redoes no costly step."""
    may_gain_fields = False
    """Whether later files may have fields that the first one lacks."""
    may_be_in_sample = False
    """Whether such a file may be a member of a WebDataset's sample. A tar that holds another kind is a folder."""
    implicit_fields: Sequence[str] = ()
    """Fields of strings that the reader gives only if `columns` asks for them. They are not written unless named."""
    sporadic_dialect_keys: Sequence[str] = ()
    """The keys of `dialect` that apply to a source even if only one of its files shows the need."""

    @property
    def reader(self) -> Reader:
        raise NotImplementedError

    # Telling it from other kinds

    def starts(self, head: bytes) -> bool:
        return bool(self._start and self._start.match(head))

    @cached_property
    def _start(self) -> re.Pattern[bytes] | None:
        return re.compile(self.first_bytes, re.DOTALL) if self.first_bytes else None

    def disowns(self, head: bytes) -> bool:
        """Return whether a file with its suffix and these first bytes is of another kind."""
        return False

    def may_overrule(self, named: Kind | None) -> bool:
        """Return whether its first bytes count in a file whose suffix is that of `named`."""
        return bool(self.first_bytes) and (self.is_binary or named is None or named.is_plain_text)

    def claims(self, sample: bytes, named: Kind | None, reading: Reading) -> bool:
        """Return whether a text that starts with `sample` is of this kind, which is `named` or may overrule that."""
        return named is self or (not reading.separator and self.starts(sample))

    def check(self, file: File, reading: Reading) -> None:
        """Raise an error if this run cannot use a file of this kind."""

    def dialect(self, file: File, reading: Reading) -> dict[str, Any]:
        """Return the config keys that the file seems to need beyond those of `reading`."""
        return {}

    def dialect_question(self, takes_all_fields: bool) -> DialectQuestion | None:
        """Return None if a wrong dialect would fail a job anyway, so that the planner need not look at the files."""
        return None

    # Cutting

    def weigh(self, file: File) -> int:
        """Return the bytes that an uncompressed file holds once it is read."""
        return file.size

    def cut(self, file: File, reading: Reading) -> Ranges | None:
        """Return ranges of about equal weight, or None if a job has to `measure` or `unpack` the file first."""
        return byte_ranges(file.size, reading.shard_size) if streams.is_seekable(file) else None

    def plain_text(self, file: File, reading: Reading) -> Iterator[bytes]:
        """Yield the file's content in a form that can be cut by bytes."""
        return streams.chunks(file)

    def measure(self, file: File, reading: Reading) -> int | Ranges:
        """Return the size of the file's `plain_text`, or else its ranges, without writing a copy."""
        return sum(map(len, self.plain_text(file, reading)))

    def unpack(self, file: File, target: Path, reading: Reading) -> Ranges | None:
        """Write a copy that can be cut. Return its ranges, or None if it is cut by bytes."""
        streams.write(self.plain_text(file, reading), target)
        return None


class ConvertedKind(Kind):
    """No byte of such a file shows where a record starts, so a large one is converted by `plain_text` and then cut."""

    def cut(self, file: File, reading: Reading) -> Ranges | None:
        return None


class TableKind(Kind):
    """A binary file that is cut between the units that it lists, such as row groups."""

    unit = "row"
    is_binary = True
    is_quick_to_parse = True
    may_be_compressed = False

    def weights(self, file: File) -> list[int] | None:
        """Return the weight of each unit, or None if the file has to be copied to the disk first."""
        raise NotImplementedError

    def weigh(self, file: File) -> int:
        return sum(self.weights(file) or [file.size])

    def cut(self, file: File, reading: Reading) -> Ranges | None:
        weights = self.weights(file)
        return None if weights is None else unit_ranges(weights, reading.shard_size)

    def unpack(self, file: File, target: Path, reading: Reading) -> Ranges | None:
        streams.write(streams.plain_chunks(file, 0, file.size), target)
        return self.cut(streams.peek(Span(str(target), origin=file.span.path), reading), reading)
