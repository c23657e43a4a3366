"""NumPy archives: documents as one flat array with their offsets beside it, or one array per column."""

import zlib
from itertools import chain
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.formats import npy, zipfiles
from shardsmith.formats.base import Cells, Draft, Format, Options, Record, ShardReader, Span
from shardsmith.formats.disk import Spool, write_draft
from shardsmith.formats.headed import HeadedFile
from shardsmith.formats.mapped import MappedFile

_FLAT_NAME = "tokens"
_DEFLATE_STEP = 1 << 20


def _is_flat(schema: pa.Schema) -> bool:
    return types.is_lone_token_column(schema) and not pa.types.is_fixed_size_list(schema[0].type)


def _member_name(column: pa.Field, flat: bool) -> str:
    return f"{_FLAT_NAME if flat else column.name}.npy"


def check(schema: pa.Schema, options: Options) -> None:
    if _is_flat(schema):
        return
    ids = types.token_column(schema)
    if ids and not pa.types.is_fixed_size_list(schema.field(ids).type):
        others = ", ".join(f"`{name}`" for name in schema.names if name != ids)
        raise ShardsmithError(
            f"npz holds documents only as a lone column of token ids, and the records have {others} besides `{ids}`. "
            "Choose the format parquet, or leave those out of `keep` or `columns`."
        )
    for column in schema:
        numbers = types.numbers_in(column.type)
        if numbers is None or numbers.shape is None:
            raise types.cannot_hold("npz", column, "a lone column of token ids, or numbers and fixed-size arrays")
        if any(character in column.name for character in "/\\\0"):
            raise ShardsmithError(f"npz cannot name an array {column.name!r}. Rename the column with `columns:`.")


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._schema, self._folder = schema, folder
        self._flat, self._compress = _is_flat(schema), options.get("compress", False)
        self._spool = Spool(folder)
        self._crcs = [0] * len(schema)
        self._records = self._tokens = 0
        # The header of a lone, stored array of one dimension has a known size, so the ids need not wait for it.
        self._file = HeadedFile(folder / "npz", len(self._ends()[0])) if self._flat and not self._compress else None

    def add(self, block: pa.RecordBatch) -> int:
        from isal import isal_zlib  # Reading does without it.

        for position, column in enumerate(block.columns):
            values = arrays.numbers(column)
            self._crcs[position] = isal_zlib.crc32(values.data, self._crcs[position])
            if self._file:
                self._file.add(values)
            else:
                self._spool.add(position, values.copy())
        if self._flat:
            ends = arrays.offsets(block.column(0))[1:] + self._tokens
            self._spool.add("ends", ends)
            self._tokens = int(ends[-1])
        self._records += len(block)
        return len(block)

    def finish(self) -> list[Draft]:
        if self._file:
            header, directory = self._ends()
            self._file.add(directory)
            drafts = [self._file.finish(header)]
        else:
            members = map(self._member, range(len(self._schema)))
            drafts = [write_draft(self._folder / "npz", zipfiles.archive(members))]
        if self._flat:
            drafts.append(npy.write_offsets(self._folder, self._records, self._spool.drain("ends")))
        return drafts

    def _ends(self) -> tuple[bytes, bytes]:
        """What comes before and after the ids, which are not in the spool."""
        zip_header, npy_header, *directory = map(bytes, zipfiles.archive([self._member(0)]))
        return zip_header + npy_header, b"".join(directory)

    def _member(self, position: int) -> zipfiles.Member:
        from isal import isal_zlib  # Reading does without it.

        column = self._schema[position]
        numbers = types.numbers_in(column.type)
        assert numbers
        shape = (self._tokens,) if numbers.shape is None else (self._records, *numbers.shape)
        header, size = npy.header(numbers.dtype, shape), prod(shape) * numbers.dtype.itemsize
        crc = isal_zlib.crc32_combine(zlib.crc32(header), self._crcs[position], size)
        name = _member_name(column, self._flat)
        if not self._compress:
            return zipfiles.Member(name, crc, len(header) + size, None, chain([header], self._spool.drain(position)))
        # Not isal, whose output depends on the processor; and in even steps, so that blocks leave no trace.
        deflater, deflated = zlib.compressobj(1, wbits=-15), ("deflated", position)
        self._spool.add(deflated, deflater.compress(header))
        while len(step := self._spool.take(position, _DEFLATE_STEP)):
            self._spool.add(deflated, deflater.compress(step.data))
        self._spool.add(deflated, deflater.flush())
        return zipfiles.Member(name, crc, len(header) + size, self._spool.sizes[deflated], self._spool.drain(deflated))

    def close(self) -> None:
        self._spool.close()
        if self._file:
            self._file.close()


class Reader(ShardReader):
    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._file = MappedFile(paths[0])
        members, flat = zipfiles.read_members(self._file), _is_flat(schema)
        self._columns = {column.name: npy.array(members[_member_name(column, flat)], column.type) for column in schema}
        self._offsets = npy.read_offsets(paths[1]) if flat else None

    def __getitem__(self, number: int) -> Record:
        if self._offsets is not None:
            start, stop = self._offsets[number : number + 2].tolist()
            return {name: values[start:stop] for name, values in self._columns.items()}
        return {
            name: values[number] if values.ndim > 1 else values.item(number) for name, values in self._columns.items()
        }

    def count(self) -> int:
        return min(map(len, self._columns.values())) if self._offsets is None else len(self._offsets) - 1

    def load(self, start: int, stop: int) -> list[Span]:
        cells = {}
        for name, values in self._columns.items():
            if self._offsets is None:
                part, offsets = values[start:stop], np.arange(stop - start + 1) * prod(values.shape[1:])
            else:
                bounds = self._offsets[start : stop + 1]
                part, offsets = values[bounds[0] : bounds[-1]], bounds - bounds[0]
            self._file.fetch_part(part)
            cells[name] = Cells.of(part, offsets)
        return self._span(start, stop, cells)

    def documents(self, start: int, stop: int) -> Ragged:
        """Of a flat shard, without reading them."""
        assert self._offsets is not None
        (values,) = self._columns.values()
        return Ragged(values, self._offsets).rows(start, stop)

    def ids(self, column: str) -> NDArray[Any]:
        return self._columns[column].reshape(-1)


FORMAT = Format(
    files=["npz/{}.npz", "npz-offsets/{}.npy"],
    check=check,
    writer=Writer,
    reader=Reader,
    options={"compress": [False, True]},
    unpacks=lambda options: "shard" if options.get("compress") else None,
)
