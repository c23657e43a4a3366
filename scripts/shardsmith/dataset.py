"""Read a data set back."""

from __future__ import annotations

import hashlib
import operator
import os
import pickle
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
import pyarrow as pa

from shardsmith import formats
from shardsmith.errors import ShardsmithError
from shardsmith.formats import types
from shardsmith.formats.base import Format, Options, Record, ShardReader
from shardsmith.store import index, manifest, schemas
from shardsmith.store.publish import require_stored
from shardsmith.store.receipts import StoredFile

if TYPE_CHECKING:
    import pandas as pd

MAX_OPEN, MAX_OPEN_UNPACKED = 128, 8

_SIGNS_OF_DAMAGE = (ValueError, LookupError, EOFError, struct.error, pickle.UnpicklingError)


def open(
    path: str | os.PathLike[str], split: str = "train", format: str | None = None, allow_pickle: bool = False
) -> Dataset:
    """One split of the data set in the folder `path`. Without `format`, the first that it was written in."""
    return Dataset(path, split, format, allow_pickle)


class Dataset:
    """A sequence of records, each a dict of columns. Safe to pickle, to fork with and to share among threads."""

    def __init__(
        self, path: str | os.PathLike[str], split: str = "train", format: str | None = None, allow_pickle: bool = False
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self.manifest = manifest.read(self.path)
        self.split = self._one_of("split", split)
        self.format = self._one_of("format", format or next(iter(self.manifest["formats"])))
        self.schema = schemas.from_json(self.manifest["schema"])
        self._allow_pickle = allow_pickle

        self._table = self._read_index()
        self._rows = [row for row in self._table.to_pylist() if (row["split"], row["format"]) == (split, self.format)]
        if not self._rows:
            raise ShardsmithError(f"{self.path}: the split {split!r} has no records. {manifest.NAME} says why.")
        self._firsts = [row["first_record"] for row in self._rows]
        self._length: int = self._firsts[-1] + self._rows[-1]["records"]

        kind, options = formats.load(self.format), self.manifest["formats"][self.format]
        self._refuses_pickle = options.get("value") == "pickle" and not allow_pickle
        # No reference back to `self`, so that shards close as soon as the data set is dropped.
        opener = partial(_open_shard, self.path, self._rows, kind, self.schema, options)
        self._shard = lru_cache(MAX_OPEN_UNPACKED if kind.unpacks(options) else MAX_OPEN)(opener)

    def _one_of(self, kind: str, name: str) -> str:
        if name not in (present := self.manifest[f"{kind}s"]):
            raise ShardsmithError(f"{self.path}: has no {kind} {name!r}. Choose from {', '.join(present)}.")
        return name

    def _read_index(self) -> pa.Table:
        stored: StoredFile = self.manifest["index"]
        require_stored(self.path, stored)
        content = (self.path / index.NAME).read_bytes()
        if hashlib.sha256(content).hexdigest() != stored["sha256"]:
            raise ShardsmithError(
                f"{self.path / index.NAME}: does not match the manifest. Restore it, or write the data set again."
            )
        return index.decode(content)

    @cached_property
    def index(self) -> pd.DataFrame:
        """The rows of index.parquet for this split and format."""
        return pa.Table.from_pylist(self._rows, self._table.schema).to_pandas()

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

    def __iter__(self) -> Iterator[Record]:
        return map(self._record, range(self._length))

    def _record(self, which: SupportsIndex) -> Record:
        if isinstance(which, bool):
            raise TypeError("Records are chosen by their numbers, not by a mask.")
        number = operator.index(which)
        if not -self._length <= number < self._length:
            raise IndexError(f"There is no record {number:,} among {self._length:,}.")
        if self._refuses_pickle:
            raise ShardsmithError(
                f"{self.path}: its values are pickled, and unpickling can run code. "
                "If you trust these files, open them with allow_pickle=True."
            )
        number %= self._length
        shard = bisect_right(self._firsts, number) - 1
        try:
            return self._shard(shard)[number - self._firsts[shard]]
        except _SIGNS_OF_DAMAGE as error:
            path = self.path / self._rows[shard]["path"]
            raise ShardsmithError(f"{path}: damaged ({error!r}). Restore it, or write the data set again.") from error

    def decode(self, number: SupportsIndex) -> str:
        """The text of a record, by the data set's own tokenizer."""
        decoder, column = self._decoder, types.token_column(self.schema)
        if column is None:
            raise ShardsmithError(f"{self.path}: has no token ids to decode, only {types.describe(self.schema)}.")
        return decoder(self._record(number)[column])

    @cached_property
    def _decoder(self) -> Callable[[np.ndarray[Any, Any]], str]:
        if not (tokenizer := self.manifest.get("tokenizer")):
            raise ShardsmithError(f"{self.path}: was written without a tokenizer, so there is none to decode with.")
        from shardsmith.tokenizers import load_decoder

        return load_decoder(self.path / tokenizer["file"])

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (str(self.path), self.split, self.format, self._allow_pickle, self.manifest["index"]["sha256"])

    def __repr__(self) -> str:
        return (
            f"<shardsmith.Dataset {str(self.path)!r}, split={self.split!r}, format={self.format!r}: "
            f"{self._length:,} records in {len(self._rows):,} shards; columns {', '.join(self.schema.names)}>"
        )


def _open_shard(
    folder: Path, rows: list[index.Row], kind: Format, schema: pa.Schema, options: Options, number: int
) -> ShardReader:
    files = index.files_of(rows[number])
    for file in files:
        require_stored(folder, file)
    return kind.reader([folder / file["path"] for file in files], schema, options)


def _reopen(path: str, split: str, format: str, allow_pickle: bool, index_sha256: str) -> Dataset:
    data = Dataset(path, split, format, allow_pickle)
    if data.manifest["index"]["sha256"] != index_sha256:
        raise ShardsmithError(f"{path}: has been written again since it was opened. Open it anew.")
    return data
