"""LMDB databases with a value per record: the raw ids, or a msgpack or pickle map."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import types
from shardsmith.formats import maps, rows, values
from shardsmith.formats.base import Cells, Draft, Format, Options, Record, ShardReader, Span
from shardsmith.formats.btree import COUNT_KEY, TreeFile
from shardsmith.formats.lookup import Tree
from shardsmith.formats.mapped import MappedFile

_VALUES_COMPARED = 100
_ONE_HANDLE = threading.Lock()
"""A process may open a database only once at a time, and the downloads of two equal shards are one file."""


def _value_kind(schema: pa.Schema, options: Options) -> str:
    return options.get("value") or ("raw" if types.is_lone_token_column(schema) else "msgpack")


def check(schema: pa.Schema, options: Options) -> None:
    if _value_kind(schema, options) == "raw":
        types.require_lone_token_column("lmdb with `value: raw`", schema, "set `lmdb: {value: msgpack}`")
    for column in schema:
        if not maps.can_encode(column.type):
            raise types.cannot_hold("lmdb", column, "strings, bytes, numbers, and lists and structs of them")


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._notation = {"msgpack": maps.MSGPACK, "pickle": maps.PICKLE}.get(_value_kind(schema, options))
        self._tree = TreeFile(folder)

    def add(self, block: pa.RecordBatch) -> int:
        self._tree.add(maps.encode(block, self._notation) if self._notation else rows.of_column(block.column(0)))
        return len(block)

    def finish(self) -> list[Draft]:
        return [self._tree.finish()]

    def close(self) -> None:
        self._tree.close()


class Reader(ShardReader):
    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._file, kind = MappedFile(paths[0]), _value_kind(schema, options)
        self._tree, self._decode = Tree(self._file.array), _decoder(schema, kind)
        self._raw: pa.Field | None = schema[0] if kind == "raw" else None

    def __getitem__(self, number: int) -> Record:
        return self._decode(self._file.record(*self._tree.find(number)))

    def count(self) -> int:
        return self._tree.keys - 1

    def load(self, start: int, stop: int) -> list[Span]:
        starts, stops = self._tree.find_range(start, stop)
        # Small values lie in the leaves, which have just been read. The others lie in record order.
        if len(large := np.flatnonzero(starts < self._tree.leaves_start)):
            self._file.fetch(starts.item(large[0]), stops.item(large[-1]))
        if self._raw is not None:
            return self._span(start, stop, {self._raw.name: Cells(self._file.view, starts, stops)})
        view, decode = self._file.view, self._decode
        return [Span(stop - start, lambda number: decode(view[starts.item(number) : stops.item(number)]), None)]

    def lengths(self, column: str, start: int, stop: int) -> NDArray[np.int64] | None:
        if self._raw is None:
            return None
        starts, stops = self._tree.find_range(start, stop)
        return (stops - starts) // types.dtype_of(self._raw.type.value_type).itemsize


def _decoder(schema: pa.Schema, kind: str) -> Callable[[memoryview], Record]:
    if kind == "raw":
        name, dtype = schema[0].name, types.dtype_of(schema[0].type.value_type)
        return lambda value: {name: np.frombuffer(value, dtype)}
    import pickle

    import msgpack

    load, restore = pickle.loads if kind == "pickle" else msgpack.unpackb, values.restorer(pa.struct(schema))
    return lambda value: restore(load(value))


def _problem_in(paths: list[Path], records: int) -> str | None:
    """py-lmdb walks all keys, and looks up some values, which must be those that we find ourselves."""
    import lmdb

    file = MappedFile(paths[0])
    tree, numbers = Tree(file.array), {*range(0, records, 1 + records // _VALUES_COMPARED), records - 1}
    try:
        with (
            _ONE_HANDLE,
            lmdb.open(os.fspath(paths[0]), subdir=False, readonly=True, lock=False) as database,
            database.begin(buffers=True) as reading,
        ):
            if (keys := sum(1 for _ in reading.cursor().iternext(values=False))) != records + 1:
                return f"py-lmdb finds {keys:,} keys, not {records + 1:,}"
            if bytes(reading.get(COUNT_KEY) or b"") != b"%d" % records:
                return f"py-lmdb does not find {records} under the key {COUNT_KEY.decode()}"
            for number in sorted(numbers):
                if reading.get(b"%d" % number) != file.record(*tree.find(number)):
                    return f"py-lmdb does not find the value of the key {number}"
    except lmdb.Error as error:
        return f"py-lmdb cannot read it ({str(error).removeprefix(f'{paths[0]}: ')})"
    return None


FORMAT = Format(
    files=["lmdb/{}.lmdb"],
    check=check,
    writer=Writer,
    reader=Reader,
    options={"value": [None, "raw", "msgpack", "pickle"], "merge": [False, True]},
    fixed_files=lambda split: [f"{split}/lmdb/data.mdb"],
    problem_in=_problem_in,
    rewrites_drafts=True,
    holds_nulls=lambda schema, options: _value_kind(schema, options) != "raw",
)
