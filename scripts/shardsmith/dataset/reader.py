"""Read a data set back."""

from __future__ import annotations

import operator
import os
import reprlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks, schemas, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import fingerprint
from shardsmith.core.urls import is_s3
from shardsmith.dataset import index, journal, manifest
from shardsmith.dataset.reading import buffers
from shardsmith.dataset.reading.arrow_blocks import read_blocks
from shardsmith.dataset.reading.ranks import Remainder
from shardsmith.dataset.reading.shards import Shards
from shardsmith.dataset.reading.snapshot import Snapshot, written_again
from shardsmith.dataset.reading.stream import Stream
from shardsmith.dataset.reading.windows import Windows
from shardsmith.formats.base import Record
from shardsmith.storage import outages
from shardsmith.storage.base import Storage
from shardsmith.storage.bucket import Bucket
from shardsmith.storage.copies import Copies
from shardsmith.storage.locations import at

if TYPE_CHECKING:
    import pandas as pd

    from shardsmith.dataset.tokenizer import Tokenizer


def open(
    path: str | os.PathLike[str],
    split: str = "train",
    format: str | None = None,
    allow_pickle: bool = False,
    *,
    cache_dir: str | os.PathLike[str] | None = None,
    cache_size: str | int | None = None,
) -> Dataset:
    """One split of the data set in the folder `path`. Without `format`, the first that it was written in.

    From s3://bucket/prefix, shards are downloaded as they are needed, to `cache_dir`, which is kept to `cache_size`.
    """
    return Dataset(path, split, format, allow_pickle, cache_dir=cache_dir, cache_size=cache_size)


class Dataset:
    """A sequence of records, each a dict of columns. Safe to pickle, to fork with and to share among threads.

    `shardsmith.open` returns one. `manifest` is the content of manifest.json, and `schema` the Arrow schema.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        split: str = "train",
        format: str | None = None,
        allow_pickle: bool = False,
        *,
        cache_dir: str | os.PathLike[str] | None = None,
        cache_size: str | int | None = None,
    ) -> None:
        self._cache = {
            "cache_dir": cache_dir and os.path.abspath(os.path.expanduser(cache_dir)),
            "cache_size": cache_size,
        }
        self._storage: Storage = (
            Bucket(str(path), copies=Copies(cache_dir, cache_size)) if is_s3(path) else at(at(path).folder.resolve())
        )
        self.path = self._storage.location
        """A `Path`, or a URL as a string."""
        self.manifest = manifest.read(self._storage)
        self.split = self._one_of("split", split)
        self.format = self._one_of("format", format or next(iter(self.manifest["formats"])))
        self.schema = schemas.from_json(self.manifest["schema"])
        self._allow_pickle = allow_pickle

        self._snapshot = Snapshot(self._storage, self.manifest)
        with self._snapshot.opening_index():
            self._table = index.read(self._storage, self.manifest["index"])
        self._rows = [row for row in self._table.to_pylist() if (row["split"], row["format"]) == (split, self.format)]
        if not self._rows:
            raise ShardsmithError(f"{self.path}: the split {split!r} has no records. {manifest.NAME} says why.")
        options = self.manifest["formats"][self.format]
        self.shards = Shards(self._storage, self._rows, self.schema, options, allow_pickle, self._snapshot)
        self._length = self.shards.firsts[-1]

    def _one_of(self, kind: str, name: str) -> str:
        if name not in (present := self.manifest[f"{kind}s"]):
            raise ShardsmithError(f"{self.path}: has no {kind} {name!r}. Choose from {', '.join(present)}.")
        return name

    @cached_property
    def index(self) -> pd.DataFrame:
        """The rows of index.parquet for this split and format."""
        return pa.Table.from_pylist(self._rows, self._table.schema).to_pandas()

    @cached_property
    def fingerprint(self) -> str:
        """Stands for the shards of this split and format, wherever the folder is."""
        return fingerprint([(row["source"], row["sha256"], row["records"]) for row in self._rows])

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, which: SupportsIndex) -> Record: ...
    @overload
    def __getitem__(self, which: slice | Iterable[SupportsIndex]) -> list[Record]: ...
    def __getitem__(self, which: Any) -> Record | list[Record]:
        if isinstance(which, slice):
            return [self._record(number) for number in range(*which.indices(self._length))]
        is_single = isinstance(which, str | bytes) or getattr(which, "ndim", None) == 0
        if isinstance(which, Iterable) and not is_single:
            return [self._record(number) for number in which]
        return self._record(which)

    def __getitems__(self, numbers: Iterable[SupportsIndex]) -> list[Record]:
        """What a DataLoader calls for a batch. Torch has no read-only tensors, so the arrays are copies."""
        return [buffers.writable(self._record(number)) for number in numbers]

    def __iter__(self) -> Iterator[Record]:
        return buffers.in_order(self.shards)

    def _record(self, which: SupportsIndex) -> Record:
        if isinstance(which, bool) or getattr(which, "dtype", None) == "bool":
            raise TypeError("Records are chosen by their numbers, not by a mask.")
        try:
            number = operator.index(which)
        except TypeError:
            raise TypeError(f"A record is chosen by its number, not by {reprlib.repr(which)}.") from None
        if not -self._length <= number < self._length:
            raise IndexError(f"There is no record {number:,} among {self._length:,}.")
        return self.shards.record(number % self._length)

    def stream(
        self,
        seed: int = 0,
        epoch: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
        *,
        batch_size: int | None = None,
        weights: Mapping[str, float] | None = None,
        remainder: Remainder = "fill",
        buffer_size: str | int = "256MB",
    ) -> Stream:
        """This rank's share of a shuffled epoch: records, or with `batch_size` dicts of columns.

        `rank` and `world_size` default to those of torch.distributed. `weights` gives each source's share of the
        records. If the records do not divide into steps, `remainder="fill"` shortens the last batches and repeats
        records only where a rank would have none for a step, "drop" leaves out the incomplete step, and "uneven"
        lets some ranks take one step fewer.
        """
        return Stream(self, seed, epoch, rank, world_size, batch_size, weights, remainder, buffer_size)

    def windows(
        self,
        length: int,
        batch_size: int,
        seed: int = 0,
        *,
        rank: int | None = None,
        world_size: int | None = None,
        steps: int | None = None,
    ) -> Windows:
        """Arrays of `batch_size` rows of `length` token ids from anywhere in the corpus; endless without `steps`."""
        return Windows(self, length, batch_size, seed, rank, world_size, steps)

    def to_arrow(self, columns: Sequence[str] | None = None) -> pa.Table:
        """The whole split as an Arrow table in memory, in record order. With `columns`, it has only those."""
        names = [columns] if isinstance(columns, str) else columns
        for name in names or ():
            if name not in self.schema.names:
                raise ShardsmithError(
                    f"{self.path}: has no column {name!r}. Choose from {', '.join(self.schema.names)}."
                )
        schema = self.schema if names is None else blocks.subschema(self.schema, names)
        batches = (
            block
            for shard in range(len(self._rows))
            for start, stop in self.shards.stretches(shard)
            for block in read_blocks(self.shards, shard, start, stop, schema)
        )
        return pa.Table.from_batches(batches, schema)

    def decode(self, number: SupportsIndex) -> str:
        """The text of a record, by the data set's own tokenizer."""
        decoder, column = self._decoder, types.token_column(self.schema)
        if column is None:
            raise ShardsmithError(f"{self.path}: has no token ids to decode, only {types.describe(self.schema)}.")
        return decoder(self._record(number)[column])

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The data set's own tokenizer, to encode a prompt or decode a model's output."""
        from shardsmith.dataset.tokenizer import Tokenizer

        with self._snapshot.opening_tokenizer(is_checked=True):
            return Tokenizer.from_data_set(self._storage, self.manifest)

    @contextmanager
    def model_file(self) -> Iterator[Path]:
        """The tokenizer's model on a local disk, with its side files beside it, to be read within the block."""
        if not (tokenizer := self.manifest.get("tokenizer")):
            raise ShardsmithError(f"{self.path}: was written without a tokenizer, so there is none to decode with.")
        if not isinstance(self._storage, Bucket):
            with self._snapshot.opening_tokenizer(is_checked=False):
                yield self._storage.folder / tokenizer["file"]
            return
        with tempfile.TemporaryDirectory() as folder:
            self.tokenizer.save(folder)
            yield Path(folder, Path(tokenizer["file"]).name)

    @cached_property
    def _decoder(self) -> Callable[[np.ndarray[Any, Any]], str]:
        from shardsmith.tokenizers import load_decoder

        with self.model_file() as path:
            return load_decoder(path, self.manifest["tokenizer"].get("added"))

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = str(self.path), self.split, self.format, self._allow_pickle
        return _reopen, (*arguments, self.manifest["index"]["sha256"], self._cache, _tokenizer_version(self.manifest))

    def __repr__(self) -> str:
        return (
            f"<shardsmith.Dataset {str(self.path)!r}, split={self.split!r}, format={self.format!r}: "
            f"{self._length:,} records in {len(self._rows):,} shards; columns {', '.join(self.schema.names)}>"
        )


def _tokenizer_version(content: dict[str, Any]) -> str:
    return fingerprint(manifest.tokenizer_files(content))


def _reopen(
    path: str,
    split: str,
    format: str,
    allow_pickle: bool,
    index_sha256: str,
    cache: dict[str, Any],
    tokenizer_version: str,
) -> Dataset:
    """Open a pickled data set, and refuse it if it has been written again since."""
    if is_s3(path):  # A DataLoader's worker may start during an outage.
        outages.assume_reached()

    def require_same(content: dict[str, Any]) -> None:
        if content["index"]["sha256"] != index_sha256 or tokenizer_version != _tokenizer_version(content):
            raise written_again(path) from None

    try:
        data = Dataset(path, split, format, allow_pickle, **cache)
    except ShardsmithError as error:
        if not isinstance(error, manifest.Incomplete):
            require_same(manifest.read(path))  # The split or the format may be gone.
        elif journal.exists(at(path)):
            raise written_again(path) from None
        raise
    require_same(data.manifest)
    return data
