import errno

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from format_cases import RECORDS, contents, documents, drafts, plain, write

import runs
import shardsmith
from shardsmith import ShardsmithError, Writer
from shardsmith.dataset.blocks import to_blocks
from shardsmith.formats.disk import HashedFile


def written(path, *blocks, **options):
    with Writer(path, **options) as writer:
        for block in blocks:
            writer.write(block)
    return shardsmith.open(path, options.get("split", "train"))


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_shards_roll_and_the_callers_array_may_be_reused(format, tmp_path):
    ids, buffer = np.arange(100 * 8, dtype="int32").reshape(100, 8), np.empty((10, 8), "int32")
    with Writer(tmp_path / "steps", format, shard_size=1000) as writer:
        for start in range(0, 100, 10):
            buffer[:] = ids[start : start + 10]
            writer.write({"input_ids": buffer})
            buffer[:] = -1
    data = shardsmith.open(tmp_path / "steps")
    assert data.index.records.tolist() == ([100] if format == "nanogpt" else [31, 31, 31, 7])
    assert np.array_equal([record["input_ids"] for record in data], ids)
    written(tmp_path / "whole", {"input_ids": ids}, format=format, shard_size="1kB")
    assert contents(tmp_path / "whole") == contents(tmp_path / "steps")
    assert not drafts(tmp_path / "steps")


def test_a_record_larger_than_a_shard_gets_its_own(tmp_path):
    data = written(tmp_path, {"text": ["a", "b", "x" * 500, "c"]}, shard_size=100)
    assert data.index.records.tolist() == [2, 1, 1]


def test_tables_frames_and_dicts_mix(tmp_path):
    frame = pd.DataFrame({"text": ["c", "d"], "ids": [np.array([3]), np.array([4, 5])], "score": [np.nan, 1.0]}, [7, 9])
    table = pa.table({"text": pa.chunked_array([["a"], ["b"]]), "ids": [[1], [2]], "score": [0.0, 0.5]})
    data = written(tmp_path, {"text": []}, table, frame, {"score": np.ones(1), "ids": [[]], "text": np.array(["e\0f"])})
    assert [record["text"] for record in data] == ["a", "b", "c", "d", "e\0f"]
    assert [record["ids"].tolist() for record in data] == [[1], [2], [3], [4, 5], []]
    assert np.isnan(data[2]["score"])


def test_numpy_arrays_of_any_layout(tmp_path):
    grid = np.arange(24, dtype="int16").reshape(4, 2, 3)
    columns = {
        "c": grid,
        "f": np.asfortranarray(grid),
        "big": grid.astype(">i2"),
        "step": grid[::-1, 0],
        "odd": grid > 9,
    }
    for number, record in enumerate(written(tmp_path, columns)):
        assert plain(record) == {name: values[number].tolist() for name, values in columns.items()}
    assert to_blocks({"c": grid})[0].column(0).values.values.buffers()[1].address == grid.ctypes.data


@pytest.mark.parametrize(
    "block, message",
    [
        ([{"a": 1}], "Cannot write a list"),
        ({"a": "one record"}, "single value"),
        ({"a": [1], "b": [1, 2]}, "a has 1, b has 2"),
        ({"a": [1, "x"]}, "one type"),
        ({"a": [1.5]}, "same columns and types"),
        ({"b": [1]}, "same columns and types"),
        ({"a": [None]}, "holds a null"),
        ({"a": np.ma.array([1, 2], mask=[False, True])}, "holds a null"),
    ],
)
def test_a_refused_block_ends_the_writer(block, message, tmp_path):
    writer = Writer(tmp_path, shard_size=16)
    writer.write({"a": [1, 2, 3, 4, 5]})
    with pytest.raises(ShardsmithError, match=message):
        writer.write(block)
    with pytest.raises(ShardsmithError, match="aborted"):
        writer.close()
    assert not contents(tmp_path) and not drafts(tmp_path)


def test_after_an_exception_the_earlier_data_set_stands(tmp_path):
    written(tmp_path, documents())
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt), Writer(tmp_path, shard_size="10kB") as writer:
        writer.write(documents(seed=1))
        raise KeyboardInterrupt
    assert contents(tmp_path) == before and not drafts(tmp_path)
    assert len(written(tmp_path, documents(7))) == 7
    assert len(list(tmp_path.glob("train/mds/*.mds"))) == 1


@pytest.mark.parametrize("shard_size", ["10kB", "1GB"])
def test_a_full_disk_is_not_lost_in_the_background(shard_size, tmp_path, monkeypatch):
    def full(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(HashedFile, "write", full)
    with pytest.raises(OSError, match="No space"):
        written(tmp_path, documents(), shard_size=shard_size)
    assert not contents(tmp_path) and not drafts(tmp_path)


@pytest.mark.parametrize(
    "options", [{}, {"compression": "zstd"}, {"format": "lmdb", "merge": True}, {"format": "nanogpt"}]
)
def test_splits_are_written_one_after_the_other(options, tmp_path):
    written(tmp_path, documents(30), **options)
    written(tmp_path, documents(5), split="validation", **options)
    written(tmp_path, documents(20), shard_size=200, **options)
    with pytest.raises(ShardsmithError, match="its other splits"):
        written(tmp_path, RECORDS["token_rows"], split="test", **options)
    assert plain(list(shardsmith.open(tmp_path))) == documents(20).to_pylist()
    assert plain(list(shardsmith.open(tmp_path, "validation"))) == documents(5).to_pylist()
    assert (tmp_path / "train/lmdb/data.mdb").exists() == ("merge" in options)


def test_a_writer_that_cannot_publish_leaves_nothing_behind(tmp_path):
    written(tmp_path, documents())
    (tmp_path / "test/mds").mkdir(parents=True)
    (tmp_path / "test/mds/index.json").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ShardsmithError, match="in the way"):
        written(tmp_path, documents(5), split="test")
    assert contents(tmp_path) == before and not list(tmp_path.glob(".shardsmith/waiting/*"))

    (tmp_path / "index.parquet").write_text("cut short")
    with pytest.raises(ShardsmithError, match="other splits would be lost"):
        Writer(tmp_path)


def test_what_a_writer_refuses(tmp_path):
    for options, message in [({"split": "../up"}, "cannot name a split"), ({"compress": True}, "no option")]:
        with pytest.raises(ShardsmithError, match=message):
            Writer(tmp_path, **options)
    with pytest.raises(ShardsmithError, match="no records"):
        written(tmp_path)
    with Writer(tmp_path) as writer:
        writer.write({"a": [1]})
        with pytest.raises(ShardsmithError, match="another run"):
            Writer(tmp_path)
    with pytest.raises(ShardsmithError, match="was closed"):
        writer.write({"a": [1]})
    write(tmp_path, documents(), {"npz": {}}, about={"config": {}})
    with pytest.raises(ShardsmithError, match="output of a workflow"):
        Writer(tmp_path)
