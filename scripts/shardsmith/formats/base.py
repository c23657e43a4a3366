"""What a format provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.storage.receipts import Shard

Options = Mapping[str, Any]
Record = dict[str, Any]


class Draft(NamedTuple):
    """A finished file that has yet to get its name."""

    path: Path
    bytes: int
    sha256: str
    unpacked_bytes: int | None = None
    """Of a file that is compressed as a whole."""


class ShardWriter(Protocol):
    def add(self, block: pa.RecordBatch) -> int:
        """Take records from the start of `block` and say how many: fewer than all means that the shard is full.

        An empty shard takes at least one, or raises. The block's memory may change once this returns.
        """

    def finish(self) -> list[Draft]:
        """Complete the shard's files, in the order of `Format.files`."""

    def close(self) -> None:
        """Release open files, finished or not."""


class Cells(NamedTuple):
    """A column of strings, bytes or numbers without nulls. The value of record `i` is `data[starts[i] : stops[i]]`."""

    data: memoryview
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    stored_as: str | None = None
    """For single numbers: another dtype than the column's."""

    @classmethod
    def of(cls, items: NDArray[Any], offsets: NDArray[np.int64]) -> "Cells":
        """From values that lie end to end."""
        bounds = offsets * items.itemsize
        return cls(items.reshape(-1).view(np.uint8).data, bounds[:-1], bounds[1:])


class Span(NamedTuple):
    """Consecutive records that are in memory or in the page cache."""

    records: int
    record: Callable[[int], Record]
    """By its number within the span."""
    cells: dict[str, Cells] | None
    """None where records have to be decoded one by one."""


class ShardReader(ABC):
    """Safe in threads and after fork. Numbers count from the start of the shard, and the caller has checked them."""

    @abstractmethod
    def __getitem__(self, number: int, /) -> Record: ...

    @abstractmethod
    def count(self) -> int:
        """How many records the files themselves say that they hold."""

    @abstractmethod
    def load(self, start: int, stop: int) -> list[Span]:
        """Read these records from disk, sequentially."""

    def blocks(self, start: int, stop: int, schema: pa.Schema) -> Iterator[pa.RecordBatch] | None:
        """Return the schema's columns of these records, if the format gives them as Arrow's blocks by itself."""
        return None

    def ids(self, column: str) -> NDArray[Any] | None:
        """All token ids of the shard, if they lie end to end."""
        return None

    def lengths(self, column: str, start: int, stop: int) -> NDArray[np.int64] | None:
        """How many token ids each of these records has, if that is known without reading them."""
        return None

    def _span(self, start: int, stop: int, cells: dict[str, Cells]) -> list[Span]:
        return [Span(stop - start, lambda number: self[start + number], cells)]


class OwnIndex(NamedTuple):
    """The file through which a format's own reader finds the shards of a split."""

    path: str
    """Relative to the split's folder."""
    content: Callable[[list[Shard], pa.Schema, Options], str]


@dataclass(frozen=True)
class Format:
    """Every schema here has been through `types.plain_schema`."""

    files: Sequence[str]
    """A shard's files relative to the split's folder, with {} for its name. An unused companion is left off the end."""
    check: Callable[[pa.Schema, Options], None]
    writer: Callable[[pa.Schema, Options, Path], ShardWriter]
    """Is given an empty folder for its drafts."""
    reader: Callable[[list[Path], pa.Schema, Options], ShardReader]
    options: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values that each option may have."""
    compressed_files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By the value of the option `compression`, those that take the place of `files`."""
    fixed_files: Callable[[str], Sequence[str]] | None = None
    """For a reader that insists on names: where a split goes, within the data set, when it is merged into one shard."""
    safe_stem: Callable[[str], str] = lambda stem: stem
    """Changes the start of a shard's name if the format's readers would skip the file for it."""
    rewrites_drafts: bool = False
    """Whether the writer goes back over its file, which a network file system is slow at."""
    own_index: OwnIndex | None = None
    further_files: Callable[[list[str]], dict[str, str]] = lambda splits: {}
    """What else its own reader needs, given the splits that have records: texts by their paths within the data set."""
    holds_nulls: Callable[[pa.Schema, Options], bool] = lambda schema, options: False
    unpacks: Callable[[Options], Literal["row group", "shard"] | None] = lambda options: None
    """What has to be decompressed for the sake of one record. An open shard holds on to it."""
    problem_in: Callable[[list[Path], int], str | None] = lambda paths, records: None
    """What the format's own library finds wrong with a shard of so many records, where we depend on that library."""
