"""Arrow IPC streams, with the JSON files that make the data set's folder a `DatasetDict` for `load_from_disk`."""

import json
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, types
from shardsmith.core.files import fingerprint
from shardsmith.formats.base import Draft, Format, Options, OwnIndex, Span
from shardsmith.formats.batches import Batch, Batcher, BatchReader, as_damage, as_typed
from shardsmith.formats.disk import HashedFile
from shardsmith.formats.mapped import MappedFile
from shardsmith.formats.names import safe_stem
from shardsmith.storage.receipts import Shard

BATCH_BYTES = 4_000_000

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_VALUE_TYPES = (
    *(types.is_number, types.is_text, types.is_bytes, pa.types.is_null, pa.types.is_decimal128, pa.types.is_decimal256),
    *(pa.types.is_date, pa.types.is_time, pa.types.is_timestamp, pa.types.is_duration),
)
"""Those for which `datasets` has a feature. It refuses to open a file that has any other."""


def check(schema: pa.Schema, options: Options) -> None:
    for column in schema:
        if not _has_feature(column.type):
            raise types.cannot_hold("arrow", column, "only the types that the `datasets` library can open")


def _has_feature(type: pa.DataType) -> bool:
    if pa.types.is_struct(type):
        return all(_has_feature(member.type) for member in type)
    return _has_feature(type.value_type) if types.is_list(type) else any(test(type) for test in _VALUE_TYPES)


class Writer:
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        self._file = HashedFile(folder / "arrow")
        schema = types.with_json_types(schema)
        self._file.write(schema.serialize().to_pybytes())
        self._batches = Batcher(BATCH_BYTES, partial(_write_batch, self._file, schema))

    def add(self, block: pa.RecordBatch) -> int:
        self._batches.add(block)
        return len(block)

    def finish(self) -> list[Draft]:
        self._batches.flush()
        self._file.write(_END_OF_STREAM)
        return [self._file.finish()]

    def close(self) -> None:
        self._file.close()


def _write_batch(file: HashedFile, schema: pa.Schema, batch: pa.RecordBatch) -> None:
    columns = [_cleared(array) for array in batch.columns]
    batch = as_typed(pa.RecordBatch.from_arrays(columns, schema=batch.schema), schema)
    file.write(np.frombuffer(batch.serialize(), np.uint8))


def _cleared(array: pa.Array) -> pa.Array:
    """Return the array with zeros in the places of its nulls. Whatever else lay there would be written to the file."""
    type = array.type
    if pa.types.is_null(type) or not (array.null_count or type.num_fields):
        return array
    is_valid = arrays.valid(array)
    if array.null_count:
        # A null among the indices gives an empty place, also in all that is nested there.
        indices = pa.py_buffer(np.arange(len(array)))
        bitmap = arrays.of_flags(is_valid).buffers()[1]
        array = array.take(pa.Array.from_buffers(pa.int64(), len(array), [bitmap, indices]))
    if not type.num_fields:
        return array
    children = [array.field(i) for i in range(type.num_fields)] if pa.types.is_struct(type) else [array.values]
    own_buffers = array.buffers()[: type.num_buffers]
    return pa.Array.from_buffers(type, len(array), own_buffers, children=list(map(_cleared, children)))


class Reader(BatchReader):
    """A stream has no index, so opening it reads the header of every batch."""

    def __init__(self, paths: list[Path], schema: pa.Schema, options: Options) -> None:
        self._file = MappedFile(paths[0])
        source = pa.BufferReader(self._file.buffer)
        self._stored: list[pa.RecordBatch] = []
        with as_damage():
            stream = pa.ipc.open_stream(source, options=pa.ipc.IpcReadOptions(use_threads=False))
            if stream.schema != types.with_json_types(schema):
                raise ValueError("its columns are not those of the data set")
            self._positions = [source.tell()]
            for batch in stream:
                self._stored.append(batch)
                self._positions.append(source.tell())
        super().__init__(map(len, self._stored))
        self._checked: dict[int, Batch] = {}

    def load(self, start: int, stop: int) -> list[Span]:
        if batches := self._batches_of(start, stop):
            self._file.fetch(self._positions[batches.start], self._positions[batches.stop])
        return super().load(start, stop)

    def _batch(self, number: int) -> Batch:
        if number not in self._checked:
            stored = self._stored[number]
            stored.validate(full=True)  # Arrow trusts offsets, and a damaged one would crash the process.
            stored = as_typed(stored, types.plain_schema(stored.schema))
            self._checked[number] = Batch.of(dict(zip(stored.schema.names, stored.columns, strict=True)))
        return self._checked[number]


def _state(shards: list[Shard], schema: pa.Schema, options: Options) -> str:
    """`datasets` finds its cached results of `map` and `filter` by the fingerprint, so that depends on the content."""
    files = [shard["files"][0] for shard in shards]
    state: dict[str, object] = {
        "_data_files": [{"filename": f"arrow/{PurePosixPath(file['path']).name}"} for file in files],
        "_fingerprint": fingerprint([file["sha256"] for file in files])[:16],
        "_format_columns": None,
        "_format_kwargs": {},
        "_format_type": None,
        "_output_all_columns": False,
        "_split": None,
    }
    return json.dumps(state, indent=2) + "\n"


def _further_files(splits: list[str]) -> dict[str, str]:
    """An empty dataset_info.json lets each version of `datasets` take the features from the shards."""
    infos = {f"{split}/dataset_info.json": "{}\n" for split in splits}
    return infos | {"dataset_dict.json": json.dumps({"splits": splits}) + "\n"}


FORMAT = Format(
    files=["arrow/{}.arrow"],
    check=check,
    writer=Writer,
    reader=Reader,
    safe_stem=safe_stem,
    own_index=OwnIndex("state.json", _state),
    further_files=_further_files,
    holds_nulls=lambda schema, options: True,
)
