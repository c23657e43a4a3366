"""nanoGPT's train.bin and val.bin: all ids of a split, as bare uint16."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, types
from shardsmith.formats import flat, npy
from shardsmith.formats.base import Draft, Format, Options
from shardsmith.formats.disk import HashedFile, Spool

_STORED = np.dtype("<u2")


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._folder, self._ids, self._spool = folder, HashedFile(folder / "bin"), Spool(folder)
        self._count = 0

    def add(self, block: pa.RecordBatch) -> int:
        self._spool.add("ends", arrays.offsets(block.column(0))[1:] + self._ids.size // _STORED.itemsize)
        self._ids.write(flat.stored_ids("nanogpt", block, _STORED))
        self._count += len(block)
        return len(block)

    def finish(self) -> list[Draft]:
        return [self._ids.finish(), npy.write_offsets(self._folder, self._count, self._spool.drain("ends"))]

    def close(self) -> None:
        self._ids.close()
        self._spool.close()


def _files(split: str) -> list[str]:
    """nanoGPT wants both splits in one folder."""
    return [f"nanogpt/{'val' if split == 'validation' else split}.bin", f"{split}/nanogpt-offsets.npy"]


FORMAT = Format(
    files=[],
    check=lambda schema, options: types.require_lone_token_column("nanogpt", schema, "choose another format"),
    writer=Writer,
    reader=lambda paths, schema, options: flat.Reader(paths, schema, _STORED),
    fixed_files=_files,
)
