"""What a format provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from shardsmith.store.receipts import Shard

Options = Mapping[str, Any]
Record = dict[str, Any]


class Draft(NamedTuple):
    """A finished file that has yet to get its name."""

    path: Path
    bytes: int
    sha256: str


class ShardWriter(Protocol):
    def add(self, block: pa.RecordBatch) -> int:
        """Take records from the start of `block` and say how many: fewer than all means that the shard is full.

        An empty shard takes at least one, or raises. The block's memory may change once this returns.
        """

    def finish(self) -> list[Draft]:
        """Complete the shard's files, in the order of `Format.files`."""

    def close(self) -> None:
        """Release open files, finished or not."""


class ShardReader(Protocol):
    def __getitem__(self, number: int, /) -> Record:
        """A record by its number within the shard, which the caller has checked. Safe in threads and after fork."""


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
    own_index: OwnIndex | None = None
    holds_nulls: Callable[[pa.Schema, Options], bool] = lambda schema, options: False
    unpacks: Callable[[Options], bool] = lambda options: False
    """Whether an open shard holds decompressed data, so that few should be open at once."""
