"""The shards of one split in one format, opened as they are needed."""

import pickle
import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from shardsmith import formats
from shardsmith.core import types
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import sha256_of
from shardsmith.dataset import index
from shardsmith.dataset.reading.snapshot import Snapshot
from shardsmith.formats.base import Format, Options, Record, ShardReader, Span
from shardsmith.storage.base import Damaged, Storage
from shardsmith.storage.bucket import Bucket
from shardsmith.storage.receipts import StoredFile

MAX_OPEN, MAX_OPEN_UNPACKED = 1024, 8
_SHARE_OPEN = 8
"""A process keeps open this fraction of the cache of downloads."""

STRETCH_BYTES = 8_000_000
"""Read in one go: enough that even a spinning disk spends its time reading, not seeking."""
RECORD_BYTES = 256
"""The least that a record counts for, since each one that is loaded needs some bookkeeping."""

SIGNS_OF_DAMAGE = (ValueError, LookupError, OverflowError, EOFError, struct.error, pickle.UnpicklingError)


class Unreadable(Damaged):
    """A shard's checksum holds, so neither a new copy nor a repair would help."""

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.problem}. Try the format's own reader, and report this." if self.problem else self.name
        )


class Shards:
    def __init__(
        self,
        storage: Storage,
        rows: list[index.Row],
        schema: pa.Schema,
        options: Options,
        allow_pickle: bool,
        snapshot: Snapshot | None = None,
    ) -> None:
        self.storage, self.rows, self.schema = storage, rows, schema
        self.firsts: list[int] = [*(row["first_record"] for row in rows), sum(row["records"] for row in rows)]
        """The first record of each shard, and the number of all."""
        kind = formats.load(rows[0]["format"])
        self.unpacks = kind.unpacks(options)
        self._refuses_pickle = options.get("value") == "pickle" and not allow_pickle
        most_open = MAX_OPEN_UNPACKED if self.unpacks else MAX_OPEN
        self.are_downloaded = isinstance(storage, Bucket)
        if isinstance(storage, Bucket):
            # A copy that is open keeps its room on the disk even when the cache has dropped it.
            most_open = min(most_open, 1 + storage.copies.size // (_SHARE_OPEN * max(row["bytes"] for row in rows)))
        # No reference back to `self`, so that shards close as soon as the data set is dropped.
        self._open = lru_cache(most_open)(partial(_open, storage, rows, kind, schema, options, snapshot))

    def require_permission(self) -> None:
        if self._refuses_pickle:
            raise ShardsmithError(
                f"{self.storage.location}: its values are pickled, and unpickling can run code. "
                "If you trust these files, open them with allow_pickle=True."
            )

    @contextmanager
    def reading(self, shard: int) -> Iterator[ShardReader]:
        self.require_permission()
        try:
            yield self._open(shard)
        except SIGNS_OF_DAMAGE as error:
            raise self._damaged(shard, error) from error

    def record(self, number: int) -> Record:
        self.require_permission()
        shard = bisect_right(self.firsts, number) - 1
        try:  # not through `reading`, which would double the time per record
            return self._open(shard)[number - self.firsts[shard]]
        except SIGNS_OF_DAMAGE as error:
            raise self._damaged(shard, error) from error

    def load(self, shard: int, start: int, stop: int) -> list[Span]:
        with self.reading(shard) as reader:
            spans = reader.load(start, stop)
            for span in spans:
                _check(span, self.schema)
            return spans

    def weight(self, shard: int) -> int:
        """About how many bytes the shard takes once it is loaded."""
        row = self.rows[shard]
        return int(max(row.get("unpacked_bytes") or row["bytes"], 2 * row["tokens"], RECORD_BYTES * row["records"]))

    def stretches(self, shard: int) -> Iterator[tuple[int, int]]:
        """The whole shard, in ranges of records that are read in one go."""
        records = self.rows[shard]["records"]
        step = max(1, records * STRETCH_BYTES // self.weight(shard))
        return ((start, min(start + step, records)) for start in range(0, records, step))

    def _damaged(self, shard: int, error: Exception) -> ShardsmithError:
        name = self.storage.name(self.rows[shard]["path"])
        with suppress(ShardsmithError, OSError):
            if all(map(self._is_intact, index.files_of(self.rows[shard]))):
                return Unreadable(name, f"is as it was written, but a record in it cannot be read ({error!r})")
        return Damaged(name, f"damaged ({error!r})")

    def _is_intact(self, file: StoredFile) -> bool:
        with self.storage.on_disk(file) as path:
            return sha256_of(path) == file["sha256"]


def _open(
    storage: Storage,
    rows: list[index.Row],
    kind: Format,
    schema: pa.Schema,
    options: Options,
    snapshot: Snapshot | None,
    shard: int,
) -> ShardReader:
    row = rows[shard]
    has_fixed_name = bool(formats.fixed_files(row["format"], options, row["split"]))
    with snapshot.opening_shard(row, has_fixed_name) if snapshot else nullcontext(), ExitStack() as held:
        paths = [held.enter_context(storage.on_disk(file)) for file in index.files_of(row)]
        return kind.reader(paths, schema, options)


def _check(span: Span, schema: pa.Schema) -> None:
    """Values are later joined across records, where one of a wrong size would shift its neighbours."""
    for name, (data, starts, stops, _) in (span.cells or {}).items():
        numbers = types.numbers_in(schema.field(name).type)
        odd = (stops - starts) % (numbers.dtype.itemsize if numbers else 1)
        if len(starts) != span.records or np.any((starts < 0) | (starts > stops) | (stops > len(data)) | (odd != 0)):
            raise ValueError(f"the values of {name!r} are out of place")
