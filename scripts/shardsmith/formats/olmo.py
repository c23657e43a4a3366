"""Arrays for OLMo-core: bare ids in files named .npy, a table of the documents, and masks in a folder beside them."""

import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import flat, npy
from shardsmith.formats.base import Cells, Draft, Format, Options, Record
from shardsmith.formats.disk import HashedFile

MASK = "loss_mask"
_GZIP = 31


def check(schema: pa.Schema, options: Options) -> None:
    if schema.names[1:] not in ([], [MASK]) or not all(types.is_id_list(column.type) for column in schema):
        raise ShardsmithError(
            f"olmo holds a column of token ids, which `{MASK}` may follow, but the records have "
            f"{types.describe(schema)}. Keep only the ids with `columns:`, or for fine-tuning set "
            f"`columns: [tokens, {MASK}]`."
        )


class Writer(flat.Writer):
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        super().__init__("olmo", flat.stored_dtype(schema), folder)
        self._table, self._deflate = HashedFile(folder / "table"), zlib.compressobj(1, wbits=_GZIP)
        self._masks = HashedFile(folder / "masks") if len(schema) > 1 else None

    def add(self, block: pa.RecordBatch) -> int:
        if self._masks:
            self._masks.write(_mask_of(block))
        self._table.write(self._deflate.compress(_lines(arrays.offsets(block.column(0)) + self.tokens)))
        return super().add(block)

    def companions(self) -> list[Draft]:
        self._table.write(self._deflate.flush())
        return [self._table.finish(), *super().companions(), *([self._masks.finish()] if self._masks else [])]

    def close(self) -> None:
        super().close()
        self._table.close()
        if self._masks:
            self._masks.close()


def _mask_of(block: pa.RecordBatch) -> NDArray[np.bool_]:
    """It is not shifted: OLMo-core masks the labels first, and then shifts them."""
    numbers = arrays.numbers(block.column(1))
    mask = numbers.astype(bool)
    if not np.array_equal(arrays.offsets(block[0]), arrays.offsets(block[1])) or (mask != numbers).any():
        raise ShardsmithError(f"olmo needs a 0 or a 1 in {MASK!r} for each id. Correct it, or choose another format.")
    return mask


def _lines(offsets: NDArray[np.int64]) -> pa.Buffer:
    """The start and end of each document. OLMo-core refuses an empty one at the end of the file, so none is listed."""
    bounds, text = np.unique(offsets), pa.BufferOutputStream()
    columns = [arrays.of_numbers(bounds[:-1]), arrays.of_numbers(bounds[1:])]
    pyarrow.csv.write_csv(
        pa.record_batch(columns, ["start", "end"]), text, pyarrow.csv.WriteOptions(include_header=False)
    )
    return text.getvalue()


class MaskedReader(flat.Reader):
    def __init__(self, paths: list[Path], schema: pa.Schema, offsets: NDArray[np.int64]) -> None:
        super().__init__(paths[0], offsets, schema, flat.stored_dtype(schema))
        self._masks = flat.Reader(paths[3], offsets, pa.schema([schema[1]]), np.dtype("i1"))

    def __getitem__(self, number: int) -> Record:
        return super().__getitem__(number) | self._masks[number]

    def cells(self, start: int, stop: int) -> dict[str, Cells]:
        return super().cells(start, stop) | self._masks.cells(start, stop)

    def ids(self, column: str) -> NDArray[np.generic]:
        return self._masks.ids(column) if column == MASK else super().ids(column)


def _reader(paths: list[Path], schema: pa.Schema, options: Options) -> flat.Reader:
    offsets = npy.read_offsets(paths[2])
    if len(schema) > 1:
        return MaskedReader(paths, schema, offsets)
    return flat.Reader(paths[0], offsets, schema, flat.stored_dtype(schema))


FORMAT = Format(
    files=["olmo/{}.npy", "olmo/{}.csv.gz", "olmo-offsets/{}.npy", "olmo-masks/{}.npy"],
    check=check,
    writer=Writer,
    reader=_reader,
    # OLMo-core finds the table by replacing every ".npy" in the name.
    safe_stem=lambda stem: stem.replace(".npy", "_npy"),
)
