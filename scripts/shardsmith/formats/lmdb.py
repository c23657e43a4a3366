"""LMDB databases with a value per record: the raw ids, or a msgpack or pickle map."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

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


class _Database:
    """py-lmdb allows one handle per file and process, and none from before a fork. So readers share this one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._handle: Any = None

    def get(self, key: bytes) -> bytes:
        import lmdb

        try:
            # The lock also keeps a fork from happening in the middle of a transaction.
            with _lock:
                if self._handle is None:
                    self._handle = lmdb.open(str(self._path), subdir=False, readonly=True, lock=False, max_spare_txns=0)
                with self._handle.begin() as transaction:
                    value: bytes | None = transaction.get(key)
        except lmdb.Error as error:
            cure = "If this process has it open through py-lmdb, close that first; if it is damaged, write it again"
            raise ShardsmithError(f"{self._path}: LMDB cannot read it ({error}). {cure}.") from error
        if value is None:
            raise KeyError(key)
        return value

    def release(self) -> None:
        if self._handle is not None:
            self._handle.close()
            self._handle = None


_databases: WeakValueDictionary[tuple[int, int], _Database] = WeakValueDictionary()
_lock = threading.Lock()


def _database(path: Path) -> _Database:
    status = path.stat()
    with _lock:
        return _databases.setdefault((status.st_dev, status.st_ino), _Database(path))


def _release_inherited() -> None:
    for database in list(_databases.values()):
        database.release()
    _lock.release()


os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_release_inherited)


class Reader:
    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._database = _database(paths[0])
        self._decode = _decoder(schema, _value_kind(schema, options))

    def __getitem__(self, number: int) -> Record:
        return self._decode(self._database.get(b"%d" % number))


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
