"""LMDB databases with a value per record: the raw ids, or a msgpack or pickle map."""

import os
import threading
import weakref
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.errors import ShardsmithError
from shardsmith.formats import maps, rows, types, values
from shardsmith.formats.base import Draft, Format, Options, Record
from shardsmith.formats.btree import TreeFile

MERGED_FILE = "lmdb/data.mdb"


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


# py-lmdb allows one handle per file and process, and none from before a fork. So the readers of a file share one,
# which is opened, used and closed under a lock. It is re-entrant because a reader may be collected at any moment.
_File = tuple[int, int]
_handles: dict[_File, Any] = {}
_readers: Counter[_File] = Counter()
_lock = threading.RLock()


def _leave(file: _File) -> None:
    with _lock:
        _readers[file] -= 1
        if not _readers[file]:
            del _readers[file]
            if file in _handles:
                _handles.pop(file).close()


def _close_inherited() -> None:
    while _handles:
        _handles.popitem()[1].close()
    _lock.release()


os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_close_inherited)


class Reader:
    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._path, status = str(paths[0]), paths[0].stat()
        self._file = (status.st_dev, status.st_ino)
        self._decode = _decoder(schema, _value_kind(schema, options))
        with _lock:
            _readers[self._file] += 1
        weakref.finalize(self, _leave, self._file)

    def __getitem__(self, number: int) -> Record:
        import lmdb

        try:
            with _lock:
                if self._file not in _handles:
                    _handles[self._file] = lmdb.open(self._path, subdir=False, readonly=True, lock=False)
                with _handles[self._file].begin() as transaction:
                    value = transaction.get(b"%d" % number)
        except lmdb.Error as error:
            cure = "If this process has it open through py-lmdb, close that first; if it is damaged, write it again"
            raise ShardsmithError(f"{self._path}: LMDB cannot read it ({error}). {cure}.") from error
        if value is None:
            raise KeyError(number)
        return self._decode(value)


def _decoder(schema: pa.Schema, kind: str) -> Callable[[bytes], Record]:
    if kind == "raw":
        name, dtype = schema[0].name, types.dtype_of(schema[0].type.value_type)
        return lambda value: {name: np.frombuffer(value, dtype)}
    import pickle

    import msgpack

    load, restore = pickle.loads if kind == "pickle" else msgpack.unpackb, values.restorer(pa.struct(schema))
    return lambda value: restore(load(value))


FORMAT = Format(
    files=["lmdb/{}.lmdb"],
    check=check,
    writer=Writer,
    reader=Reader,
    options={"value": [None, "raw", "msgpack", "pickle"], "merge": [False, True]},
    holds_nulls=lambda schema, options: _value_kind(schema, options) != "raw",
)
