"""JSON Lines, plain or compressed.

The lines are written in groups, each of which is a gzip member or a zstd frame of its own. A second file says where the
groups start, so that a record is read without those before it.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import zstandard
from isal import isal_zlib

from shardsmith.core import types
from shardsmith.formats import json_lines, npy, zstd
from shardsmith.formats.base import Draft, Format, Options
from shardsmith.formats.batches import Batch, Batcher, BatchReader
from shardsmith.formats.disk import HashedFile, write_draft
from shardsmith.formats.mapped import MappedFile
from shardsmith.formats.names import safe_stem

GROUP_BYTES = 1_000_000
GZIP_LEVEL = 4

_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_OFFSETS = "jsonl-offsets/{}.npy"

_Codec = Callable[[memoryview], bytes | memoryview]
_COMPRESS: dict[str | None, _Codec] = {
    None: lambda lines: lines,
    # ISA-L is faster than zlib, but its bytes depend on the processor.
    "gzip": partial(zlib.compress, level=GZIP_LEVEL, wbits=_GZIP_WINDOW),
    "zstd": lambda lines: zstandard.ZstdCompressor(zstd.LEVEL, write_checksum=True).compress(lines),
}
_DECOMPRESS: dict[str | None, _Codec] = {
    None: lambda stored: stored,
    "gzip": partial(isal_zlib.decompress, wbits=_GZIP_WINDOW),
    "zstd": lambda stored: zstandard.ZstdDecompressor().decompressobj().decompress(stored),
}


def check(schema: pa.Schema, options: Options) -> None:
    for column in schema:
        if not json_lines.can_hold(column.type):
            raise types.cannot_hold("jsonl", column, "strings, bytes, numbers, times, and lists and structs of those")


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._schema, self._compression, self._folder = schema, options.get("compression"), folder
        self._file = HashedFile(folder / "jsonl")
        self._groups = Batcher(GROUP_BYTES, self._write_group)
        self._starts, self._unpacked_bytes = [(0, 0)], 0

    def add(self, block: pa.RecordBatch) -> int:
        self._groups.add(block)
        return len(block)

    def _write_group(self, group: pa.RecordBatch) -> None:
        lines = json_lines.encode(group.replace_schema_metadata(self._schema.metadata))
        self._file.write(np.frombuffer(_COMPRESS[self._compression](lines.data), np.uint8))
        self._starts.append((self._starts[-1][0] + len(group), self._file.size))
        self._unpacked_bytes += len(lines)

    def finish(self) -> list[Draft]:
        self._groups.flush()
        starts = np.array(self._starts, "<i8")
        lines = self._file.finish()._replace(unpacked_bytes=self._unpacked_bytes if self._compression else None)
        return [lines, write_draft(self._folder / "offsets", [npy.header(starts.dtype, starts.shape), starts])]

    def close(self) -> None:
        self._file.close()


class Reader(BatchReader):
    """Keeps the group that was read last."""

    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._file, self._schema = MappedFile(paths[0]), schema
        self._decompress = _DECOMPRESS[options.get("compression")]
        firsts, positions = npy.array(MappedFile(paths[1]).view, pa.list_(pa.int64(), 2)).T
        self._positions: list[int] = positions.tolist()
        if self._positions[-1] != len(self._file.view):
            raise ValueError("the offsets do not end where the file does")
        super().__init__(np.diff(firsts).tolist())
        self._last = -1, Batch({}, {})

    def count(self) -> int:
        groups = (np.frombuffer(self._lines(number), np.uint8) for number in range(len(self._positions) - 1))
        return sum(int(np.count_nonzero(group == ord("\n"))) for group in groups)

    def blocks(self, start: int, stop: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Only the wanted columns are parsed."""
        for number, rows in self._rows_of(start, stop):
            yield self._group(number, schema)[rows]

    def _batch(self, number: int) -> Batch:
        last, batch = self._last
        if last != number:
            group = self._group(number, self._schema)
            batch = Batch.of(dict(zip(group.schema.names, group.columns, strict=True)))
            self._last = number, batch
        return batch

    def _group(self, number: int, schema: pa.Schema) -> pa.RecordBatch:
        group = json_lines.decode(self._lines(number), schema)
        if len(group) != self._firsts[number + 1] - self._firsts[number]:
            raise ValueError("the offsets give another number of records than there are lines")
        return group

    def _lines(self, number: int) -> bytes | memoryview:
        try:
            return self._decompress(self._file.record(*self._positions[number : number + 2]))
        except (isal_zlib.error, zstandard.ZstdError) as error:  # type: ignore[misc]
            raise ValueError(str(error)) from error


FORMAT = Format(
    files=["jsonl/{}.jsonl", _OFFSETS],
    check=check,
    writer=Writer,
    reader=Reader,
    options={"compression": list(_COMPRESS)},
    compressed_files={"gzip": ["jsonl/{}.jsonl.gz", _OFFSETS], "zstd": ["jsonl/{}.jsonl.zst", _OFFSETS]},
    safe_stem=safe_stem,
    holds_nulls=lambda schema, options: True,
    unpacks=lambda options: "row group",
)
