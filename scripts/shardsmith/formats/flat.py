"""What nanoGPT's and llm.c's files share: ids end to end, with the records' offsets in a companion file."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import npy
from shardsmith.formats.base import Cells, Record, ShardReader, Span
from shardsmith.formats.mapped import MappedFile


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


class Reader(ShardReader):
    """The ids are those of the first file from the byte `start` on."""

    def __init__(self, paths: list[Path], schema: pa.Schema, stored: np.dtype[Any], start: int = 0) -> None:
        self._name, self._dtype = schema[0].name, types.dtype_of(schema[0].type.value_type)
        self.file, self._offsets = MappedFile(paths[0]), npy.read_offsets(paths[1])
        self._ids = np.frombuffer(self.file.view[start:], stored)
        if self._offsets[-1] != len(self._ids):
            raise ValueError("the offsets do not end where the ids do")

    def __getitem__(self, number: int) -> Record:
        start, stop = self._offsets[number : number + 2].tolist()
        return {self._name: self._ids[start:stop].astype(self._dtype, copy=False)}

    def count(self) -> int:
        return len(self._offsets) - 1

    def load(self, start: int, stop: int) -> list[Span]:
        bounds = self._offsets[start : stop + 1]
        ids = self._ids[bounds[0] : bounds[-1]]
        self.file.fetch_part(ids)
        return self._span(start, stop, {self._name: Cells.of(ids.astype(self._dtype, copy=False), bounds - bounds[0])})

    def ids(self, column: str) -> NDArray[Any]:
        return self._ids
