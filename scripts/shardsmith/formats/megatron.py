"""Pairs of .bin and .idx files for Megatron's IndexedDataset. A record is a document of one sequence."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats.base import Cells, Draft, Format, Options, OwnIndex, Record, ShardReader, Span
from shardsmith.formats.disk import HashedFile, Spool, write_draft
from shardsmith.formats.mapped import MappedFile
from shardsmith.storage.receipts import Shard

MAX_LENGTH = 2**31 - 1

_HEADER = struct.Struct("<9sQBQQ")
_DTYPE_CODES = {"uint8": 1, "int8": 2, "int16": 3, "int32": 4, "int64": 5, "uint16": 8}
_BOUNDS_AT_A_TIME = 1 << 20


def _stored_dtype(schema: pa.Schema) -> np.dtype[Any]:
    dtype = types.dtype_of(schema[0].type.value_type)
    return dtype if dtype.name in _DTYPE_CODES else np.dtype(f"<i{dtype.itemsize}")


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._name, self._dtype, self._folder = schema[0].name, _stored_dtype(schema), folder
        self._ids, self._spool = HashedFile(folder / "bin"), Spool(folder)
        self._count = 0

    def add(self, block: pa.RecordBatch) -> int:
        ids, offsets = arrays.numbers(block.column(0)), arrays.offsets(block.column(0))
        types.require_fit("megatron", self._name, ids, self._dtype)
        lengths = np.diff(offsets)
        if lengths.max() > MAX_LENGTH:
            raise ShardsmithError(
                f"megatron cannot hold a record of {lengths.max():,} tokens: the limit is {MAX_LENGTH:,}. Split it."
            )
        self._spool.add("lengths", lengths.astype("<i4"))
        self._spool.add("pointers", offsets[:-1] * self._dtype.itemsize + self._ids.size)
        self._ids.write(ids)
        self._count += len(block)
        return len(block)

    def finish(self) -> list[Draft]:
        end, step = self._count + 1, _BOUNDS_AT_A_TIME
        header = _HEADER.pack(b"MMIDIDX", 1, _DTYPE_CODES[self._dtype.name], self._count, end)
        bounds = (np.arange(start, min(start + step, end), dtype="<i8") for start in range(0, end, step))
        lengths, pointers = self._spool.drain("lengths"), self._spool.drain("pointers")
        return [self._ids.finish(), write_draft(self._folder / "idx", [header], lengths, pointers, bounds)]

    def close(self) -> None:
        self._ids.close()
        self._spool.close()


class Reader(ShardReader):
    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._name, self._dtype = schema[0].name, types.dtype_of(schema[0].type.value_type)
        self._file, index = MappedFile(paths[0]), MappedFile(paths[1]).view
        count = _HEADER.unpack_from(index)[3]
        self._lengths = np.frombuffer(index, "<i4", count, _HEADER.size)
        self._pointers = np.frombuffer(index, "<i8", count, _HEADER.size + 4 * count)

    def __getitem__(self, number: int) -> Record:
        length, pointer = self._lengths.item(number), self._pointers.item(number)
        return {self._name: np.frombuffer(self._file.view, self._dtype, length, pointer)}

    def count(self) -> int:
        return len(self._lengths)

    def load(self, start: int, stop: int) -> list[Span]:
        starts = self._pointers[start:stop].copy()
        stops = starts + self._lengths[start:stop].astype(np.int64) * self._dtype.itemsize
        self._file.fetch(starts.item(0), stops.item(-1))
        return self._span(start, stop, {self._name: Cells(self._file.view, starts, stops)})

    def ids(self, column: str) -> NDArray[Any]:
        return self._file.array.view(self._dtype)


def _prefixes(shards: list[Shard], schema: pa.Schema, options: Options) -> str:
    """Relative to the data set. A shard without a single token is left out, since Megatron cannot map it."""
    return "".join(shard["files"][0]["path"].removesuffix(".bin") + "\n" for shard in shards if shard["tokens"])


FORMAT = Format(
    files=["megatron/{}.bin", "megatron/{}.idx"],
    check=lambda schema, options: types.require_lone_token_column("megatron", schema, "choose another format"),
    writer=Writer,
    reader=Reader,
    # A merged pair is named by its content too, since Megatron keys its cache of sample indexes by the prefix.
    options={"merge": [False, True]},
    own_index=OwnIndex("megatron-prefixes.txt", _prefixes),
)
