"""What the formats of bare ids share: the ids lie end to end, and a companion file tells where the records do."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import npy
from shardsmith.formats.base import Cells, Draft, Record, ShardReader, Span
from shardsmith.formats.disk import Data, HashedFile, Spool
from shardsmith.formats.mapped import MappedFile


def stored_dtype(schema: pa.Schema) -> np.dtype[Any]:
    return np.dtype("<u2" if schema[0].type.value_type.bit_width <= 16 else "<u4")


def stored_ids(format: str, block: pa.RecordBatch, stored: np.dtype[Any]) -> NDArray[Any]:
    """The block's ids in the unsigned type `stored`. They are not copied if they have it already."""
    ids = arrays.numbers(block.column(0))
    if not np.can_cast(ids.dtype, stored):
        for id in int(ids.min(initial=0)), int(ids.max(initial=0)):
            if not 0 <= id <= np.iinfo(stored).max:
                raise ShardsmithError(
                    f"The column {block.schema.names[0]!r} holds {id:,}, and {format} stores ids as {stored.name}, "
                    f"from 0 to {np.iinfo(stored).max:,}. Choose another format."
                )
    return ids.astype(stored, copy=False)


class Writer:
    """Writes the first column's ids without a header."""

    def __init__(self, format: str, stored: np.dtype[Any], folder: Path) -> None:
        self._format, self.stored, self.folder = format, stored, folder
        self._ids, self._spool = HashedFile(folder / "bin"), Spool(folder)
        self._count = 0

    @property
    def tokens(self) -> int:
        return self._ids.size // self.stored.itemsize

    def add(self, block: pa.RecordBatch) -> int:
        self._spool.add("ends", arrays.offsets(block.column(0))[1:] + self.tokens)
        self._ids.write(stored_ids(self._format, block, self.stored))
        self._count += len(block)
        return len(block)

    def ends(self) -> Iterator[Data]:
        """Yield, once, where each record ends, as `int64`."""
        return self._spool.drain("ends")

    def companions(self) -> list[Draft]:
        return [npy.write_offsets(self.folder, self._count, self.ends())]

    def finish(self) -> list[Draft]:
        return [self._ids.finish(), *self.companions()]

    def close(self) -> None:
        self._ids.close()
        self._spool.close()


class Reader(ShardReader):
    """The ids are those of the file from the byte `start` on."""

    def __init__(
        self, path: Path, offsets: NDArray[np.int64], schema: pa.Schema, stored: np.dtype[Any], start: int = 0
    ) -> None:
        self._name, self._dtype = schema[0].name, types.dtype_of(schema[0].type.value_type)
        self.file, self._offsets = MappedFile(path), offsets
        self._ids = np.frombuffer(self.file.view[start:], stored)
        if self._offsets[-1] != len(self._ids):
            raise ValueError("the offsets do not end where the ids do")

    def __getitem__(self, number: int) -> Record:
        start, stop = self._offsets[number : number + 2].tolist()
        return {self._name: self._ids[start:stop].astype(self._dtype, copy=False)}

    def count(self) -> int:
        return len(self._offsets) - 1

    def load(self, start: int, stop: int) -> list[Span]:
        return self._span(start, stop, self.cells(start, stop))

    def cells(self, start: int, stop: int) -> dict[str, Cells]:
        bounds = self._offsets[start : stop + 1]
        ids = self._ids[bounds[0] : bounds[-1]]
        self.file.fetch_part(ids)
        return {self._name: Cells.of(ids.astype(self._dtype, copy=False), bounds - bounds[0])}

    def ids(self, column: str) -> NDArray[Any]:
        return self._ids
