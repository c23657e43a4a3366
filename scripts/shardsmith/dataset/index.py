"""index.parquet: a row per shard and format. Arrow is imported only to read or write one."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from shardsmith.storage.base import Damaged, Storage, described
from shardsmith.storage.locations import Where, at
from shardsmith.storage.receipts import Shard, StoredFile

if TYPE_CHECKING:
    import pyarrow as pa

NAME = "index.parquet"
_MARK = b"shardsmith.index"

Row = dict[str, Any]


class Index(NamedTuple):
    rows: list[Row]
    notes: dict[str, Any]
    """What a later writer must know even when the manifest is gone."""


def files_of(row: Row) -> list[StoredFile]:
    return [StoredFile(path=row["path"], bytes=row["bytes"], sha256=row["sha256"]), *row["companions"]]


def shard_of(row: Row) -> Shard:
    details = {"unpacked_bytes": size} if (size := row.get("unpacked_bytes")) else {}
    return Shard(files=files_of(row), records=row["records"], tokens=row["tokens"], details=details)


def encode(index: Index) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = dict.fromkeys(("split", "format", "path", "source", "sha256"), pa.string())
    types["companions"] = pa.list_(pa.struct([("path", pa.string()), ("bytes", pa.int64()), ("sha256", pa.string())]))
    names = dict.fromkeys(name for row in index.rows for name in row)
    columns = [(name, types.get(name, pa.int64())) for name in names]
    schema = pa.schema(columns, {_MARK: json.dumps(index.notes, sort_keys=True)})
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(index.rows, schema), sink)
    return bytes(sink.getvalue())


def decode(content: bytes) -> pa.Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    return pq.ParquetFile(pa.BufferReader(content), pre_buffer=False).read(use_threads=False)


def read(storage: Storage, listed: StoredFile) -> pa.Table:
    """`listed` is what the manifest says of it."""
    try:
        content = storage.read(NAME)
    except FileNotFoundError:
        raise Damaged(storage.name(NAME), "missing") from None
    if described(NAME, content) != listed:
        raise Damaged(storage.name(NAME), "truncated or changed, so that it does not match the manifest")
    return decode(content)


def notes_of(table: pa.Table) -> dict[str, Any]:
    return dict(json.loads(table.schema.metadata[_MARK]))


def read_earlier(output: Where) -> Index | None:
    """The index that was published here last, if there is one and it can be read."""
    import pyarrow as pa

    if not is_ours(storage := at(output)):
        return None
    try:
        table = decode(storage.read(NAME))
        return Index(table.to_pylist(), notes_of(table))
    except (pa.ArrowException, OSError, ValueError):
        return None


def is_ours(storage: Storage) -> bool:
    """Looks for our key in the Parquet footer, which needs no Parquet reader."""
    try:
        with storage.open(NAME) as file:
            file.seek(-8, os.SEEK_END)
            footer_size = int.from_bytes(file.read(4), "little")
            if file.read(4) != b"PAR1":
                return False
            file.seek(-8 - footer_size, os.SEEK_END)
            return _MARK in file.read(footer_size)
    except OSError:
        return False
