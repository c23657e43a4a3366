"""From a record's number to the files and lines that it came from, by the origin columns that were set aside."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core import serial
from shardsmith.core.column_names import ORIGIN, PART, SEGMENTS
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.engine import origins as origin_files
from shardsmith.engine.metrics import Metrics, PartInfo
from shardsmith.sources.base import FILE_STEP, Rejected
from shardsmith.sources.origins import Origins

MAP = f"{WORK}/origins.json"
DAMAGE = OSError, ValueError, LookupError, TypeError, pa.ArrowException
"""What reading raises when one of the report's files in the cache is missing or damaged."""


class Untraceable(ShardsmithError):
    """Says why a record's origin is unknown."""


class Origin(NamedTuple):
    source: str
    file: str
    unit: str
    """What `number` counts: "line", "row" or "record". Empty where the whole file is the record."""
    number: int
    tokens: range | None = None
    """In a fixed-length row, the places that this document fills."""

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.number}" if self.unit else self.file


@dataclass(frozen=True)
class PartOrigins:
    source: str
    file: str | None
    """In the cache: the part's `Origins`."""
    lines_before: int
    """In the earlier ranges of its file."""

    def locate(self, cache: Path, origins: list[int]) -> list[Origin]:
        """A negative number is the place of a record that a reader has dropped, negated."""
        if self.file is None:
            raise Untraceable(f"the transform dropped records without returning the column {ORIGIN}")
        table = Origins.from_bytes((cache / self.file).read_bytes())
        numbers = np.array(origins, np.int64)
        files, lines = np.divmod(-numbers, FILE_STEP)
        files[numbers >= 0], lines[numbers >= 0] = table.locate(numbers[numbers >= 0])
        return [
            Origin(self.source, table.files[file], table.units[file], self.lines_before + line)
            for file, line in zip(files.tolist(), lines.tolist(), strict=True)
        ]


@dataclass(frozen=True)
class Account:
    """What one pipeline has reported, and where it stands in the data set."""

    split: str
    source: str | None
    metrics: Metrics
    origins: PartOrigins | None
    """None for a range of the shuffle."""

    def rejected(self, cache: Path) -> list[Rejected]:
        """Its bad records, with lines counted from the starts of their files."""
        if not (self.origins and self.metrics.part and (name := self.metrics.part.rejected_file)):
            return []
        stored = json.loads((cache / name).read_bytes())
        return [Rejected(file, self.origins.lines_before + line, reason) for file, line, reason in stored]


def accounts(reports: list[tuple[str, str | None, Metrics]]) -> list[Account]:
    """From the split, the source and the metrics of each pipeline. A file's ranges must come in their order."""
    starts, lines = dict[str, int](), 0
    for part in (metrics.part for _, _, metrics in reports):
        if part and part.id not in starts:
            starts[part.id] = lines * part.continues
            lines = starts[part.id] + part.lines

    def origins_of(source: str | None, part: PartInfo | None) -> PartOrigins | None:
        return PartOrigins(source, part.origins_file, starts[part.id]) if source and part else None

    return [Account(split, source, metrics, origins_of(source, metrics.part)) for split, source, metrics in reports]


@dataclass
class SplitOrigins:
    parts: list[PartOrigins] = field(default_factory=list)
    """After a shuffle, the column `PART` is a place in this list. Otherwise each has its place in `files`."""
    files: list[str] = field(default_factory=list)
    """In the cache: the origin columns of all records, in order."""
    records: list[int] = field(default_factory=list)
    """How many each of those files has."""


@dataclass(frozen=True)
class OriginMap:
    index_sha256: str
    """Says which data set it is of."""
    splits: dict[str, SplitOrigins]


def encode_map(given: list[Account], manifest: dict[str, Any]) -> bytes:
    splits: dict[str, SplitOrigins] = {}
    for account in given:
        own = splits.setdefault(account.split, SplitOrigins())
        if account.origins:
            own.parts.append(account.origins)
        if account.metrics.origins_file:
            own.files.append(account.metrics.origins_file)
            own.records.append(account.metrics.records)
    return serial.dumps(OriginMap(manifest["index"]["sha256"], splits)).encode()


@contextmanager
def notes_in(folder: Path, name: str, manifest: dict[str, Any]) -> Iterator[Any]:
    """Yields a map that the run has left. Any fault in reading it, or the files that it names, is Untraceable."""
    if not manifest.get("config"):
        raise Untraceable("the data set was made by shardsmith.Writer, which is given no files")
    try:
        stored = serial.loads((folder / name).read_bytes())
        if getattr(stored, "index_sha256", None) != manifest["index"]["sha256"]:
            raise Untraceable(f"{folder / name} is of another run, or of another version of Shardsmith")
        yield stored
    except FileNotFoundError as error:
        raise Untraceable(f"origins are kept in the run's {WORK} folder, and {error.filename} is missing") from None
    except DAMAGE as error:
        raise Untraceable(f"the notes in {folder / WORK} cannot be read ({error!r})") from None


def trace(folder: Path, manifest: dict[str, Any], split: str, record: int) -> list[Origin]:
    """`folder` is that in which the data set was built, or a copy of it. Raises Untraceable."""
    with notes_in(folder, MAP, manifest) as stored:
        return _trace(folder / WORK / "cache", stored.splits[split], record)


def _trace(cache: Path, split: SplitOrigins, record: int) -> list[Origin]:
    firsts = [0, *accumulate(split.records)]
    place = bisect_right(firsts, record) - 1
    values = origin_files.of_record(cache / split.files[place], record - firsts[place])
    part = split.parts[int(values.get(PART, place))]
    if SEGMENTS not in values:
        return part.locate(cache, [values[ORIGIN]])
    found, bounds = part.locate(cache, values[ORIGIN]), pairwise([0, *accumulate(values[SEGMENTS])])
    return [origin._replace(tokens=range(*places)) for origin, places in zip(found, bounds, strict=True)]
