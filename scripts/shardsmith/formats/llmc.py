"""Shards for llm.c and modded-nanogpt: a header of 256 int32, and then the ids."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import flat, npy
from shardsmith.formats.base import Draft, Format, Options
from shardsmith.formats.disk import Spool, write_draft

MAX_BYTES = 2**31 - 1
"""The C loader seeks to an `int`."""

_HEADER = struct.Struct("<3i1012x")
_MAGIC_AND_VERSION = {"uint16": (20240520, 1), "uint32": (20240801, 7)}


def _header(stored: np.dtype[Any], tokens: int) -> bytes:
    return _HEADER.pack(*_MAGIC_AND_VERSION[stored.name], tokens)


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._stored, self._folder, self._spool = flat.stored_dtype(schema), folder, Spool(folder)
        self._count = self._tokens = 0

    def add(self, block: pa.RecordBatch) -> int:
        most, ends = (MAX_BYTES - _HEADER.size) // self._stored.itemsize, arrays.offsets(block.column(0))[1:]
        if taken := int(np.searchsorted(ends, most - self._tokens, "right")):
            self._spool.add("ids", flat.stored_ids("llmc", block.slice(0, taken), self._stored).copy())
            self._spool.add("ends", ends[:taken] + self._tokens)
            self._count, self._tokens = self._count + taken, self._tokens + int(ends[taken - 1])
        elif not self._count:
            raise ShardsmithError(f"llmc cannot hold a record of {ends[0]:,} tokens: the limit is {most:,}. Split it.")
        return taken

    def finish(self) -> list[Draft]:
        ids = write_draft(self._folder / "bin", [_header(self._stored, self._tokens)], self._spool.drain("ids"))
        return [ids, npy.write_offsets(self._folder, self._count, self._spool.drain("ends"))]

    def close(self) -> None:
        self._spool.close()


def _reader(paths: list[Path], schema: pa.Schema, options: Options) -> flat.Reader:
    stored = flat.stored_dtype(schema)
    reader = flat.Reader(paths[0], npy.read_offsets(paths[1]), schema, stored, _HEADER.size)
    if reader.file.view[: _HEADER.size] != _header(stored, len(reader.ids(schema[0].name))):
        raise ValueError("the header does not fit the ids")
    return reader


FORMAT = Format(
    files=["llmc/{}.bin", "llmc-offsets/{}.npy"],
    check=lambda schema, options: types.require_lone_token_column("llmc", schema, "choose another format"),
    writer=Writer,
    reader=_reader,
)
