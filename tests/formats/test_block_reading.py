"""Reading in blocks gives what reading by number gives, for every sort of record in every format."""

import os

import numpy as np
import pyarrow as pa
import pytest
from format_cases import CASES, RECORDS, documents, plain, write

import shardsmith
from shardsmith import ShardsmithError
from shardsmith.core.counts import Counts
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.publish import publish
from shardsmith.dataset.shards import pack_merged
from shardsmith.formats import arrow, parquet


def typed(value):
    if isinstance(value, dict):
        return [(name, typed(item)) for name, item in value.items()]
    if isinstance(value, list):
        return [typed(item) for item in value]
    return (value.dtype.name, value.shape, value.tolist()) if isinstance(value, np.ndarray) else repr(value)


@pytest.mark.parametrize("case", CASES)
def test_passes_streams_and_batches(case, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 700)
    monkeypatch.setattr(arrow, "BATCH_BYTES", 700)
    format, options, block = CASES[case]
    write(tmp_path, block, {format: options})
    data = shardsmith.open(tmp_path, allow_pickle=True)
    by_number, streamed = data[:], list(data.stream(buffer_size="20kB"))
    assert plain(by_number) == block.to_pylist()
    table, last = data.to_arrow(), block.schema.names[-1:]
    assert table.schema == data.schema and table.to_pylist() == block.to_pylist()
    assert data.to_arrow(last).equals(table.select(last))
    assert typed(list(data)) == typed(by_number)
    assert sorted(map(repr, typed(streamed))) == sorted(map(repr, typed(by_number)))
    arrays = [value for record in streamed for value in record.values() if isinstance(value, np.ndarray)]
    assert all(array.flags.writeable and array.flags.aligned for array in arrays)

    rows = []
    for batch in data.stream(batch_size=7, buffer_size="20kB"):
        assert list(batch) == block.schema.names
        rows += pa.Table.from_pydict(plain(batch), block.schema).to_pylist()
    assert sorted(map(repr, rows)) == sorted(map(repr, block.to_pylist()))


@pytest.mark.parametrize("format", ["lmdb", "mds", "litdata", "parquet", "arrow"])
def test_a_batch_stacks_what_has_one_shape(format, tmp_path):
    write(tmp_path, RECORDS["flat"], {format: {}})
    batch = next(iter(shardsmith.open(tmp_path).stream(batch_size=4)))
    for name, shape in {"int8": (4,), "float32": (4,), "bool": (4,), "uint16 grid": (4, 2, 3)}.items():
        assert (batch[name].dtype, batch[name].shape) == (name.split()[0], shape)
    assert [type(batch[name]) for name in ("text", "image", "int8s")] == [list] * 3


def test_keys_are_found_in_a_deep_tree_of_small_and_large_values(tmp_path):
    block = documents(25_000, longest=2000)
    write(tmp_path, block, {"lmdb": {}}, parts=1)
    data, expected = shardsmith.open(tmp_path), [ids.values.to_numpy().tobytes() for ids in block.column(0)]
    (shard,) = tmp_path.glob("train/lmdb/*")
    assert shard.read_bytes()[4096 + 94] == 3  # the depth
    assert [record["tokens"].tobytes() for record in data[:]] == expected
    assert [record["tokens"].tobytes() for record in data] == expected
    assert sorted(record["tokens"].tobytes() for record in data.stream(buffer_size="1MB")) == sorted(expected)


def test_a_database_that_the_library_has_open_can_be_read(tmp_path):
    import lmdb

    write(tmp_path, RECORDS["strings"], {"lmdb": {}}, parts=1)
    with lmdb.open(str(next(tmp_path.glob("train/lmdb/*"))), subdir=False, readonly=True, lock=False):
        assert list(shardsmith.open(tmp_path)) == RECORDS["strings"].to_pylist()


def test_reading_ahead_where_the_system_cannot_send_files(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError("not a socket")

    monkeypatch.setattr(os, "sendfile", refuse)
    write(tmp_path, RECORDS["strings"], {"mds": {}})
    assert list(shardsmith.open(tmp_path)) == RECORDS["strings"].to_pylist()


def test_a_merged_database_of_several_sources_takes_no_weights(tmp_path):
    block, options = RECORDS["strings"], {"merge": True}
    parts = [PackedPart("train", source, Counts(60), Size(60, 0), {}) for source in "ab"]
    merged = {"train": {"lmdb": pack_merged([block], block.schema, "lmdb", options, tmp_path, "train")}}
    publish(tmp_path, parts, block.schema, {"lmdb": options}, {}, merged)
    data = shardsmith.open(tmp_path)
    assert sorted(record["text"] for record in data.stream()) == block.column(0).to_pylist()
    with pytest.raises(ShardsmithError, match="merged file"):
        data.stream(weights={"a": 1, "b": 1})
