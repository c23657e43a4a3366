"""Our LMDB files, as the library itself sees them."""

import pickle

import lmdb
import numpy as np
import pyarrow as pa
import pytest
from format_cases import RECORDS, contents, packed, plain, write
from lmdb.verify import verify

import shardsmith
from shardsmith import ShardsmithError
from shardsmith.dataset.publish import publish
from shardsmith.dataset.shards import pack_merged
from shardsmith.formats import btree, disk

MERGE = {"merge": True}


def database(output, sizes):
    data = np.random.default_rng(0).integers(0, 256, sum(sizes), "uint8")
    offsets = np.r_[0, np.cumsum(sizes)]
    block = pa.record_batch({"tokens": pa.LargeListArray.from_arrays(offsets, data)})
    merged = {"train": {"lmdb": pack_merged([block], block.schema, "lmdb", MERGE, output, "train")}}
    publish(output, [packed(output, block, {})], block.schema, {"lmdb": MERGE}, {}, merged)
    values = {b"%d" % i: data[offsets[i] : offsets[i + 1]].tobytes() for i in range(len(sizes))}
    return output / "train/lmdb/data.mdb", values | {b"num_samples": b"%d" % len(sizes)}


SIZES = {
    **{f"{count} records": [3] * count for count in (1, 9, 10, 11, 100, 101, 8192, 10_000, 10_001)},
    "around the largest node": list(range(2015, 2040)) * 5,
    "around whole pages": [size + pages * 4096 for pages in range(3) for size in range(4076, 4084)] + [70_000, 0],
    "the count alone on a page": [2029, 2029],
    "one leaf more than a branch takes": [2020] * (2 * btree._FANOUT + 2),
    "mixed": np.random.default_rng(1).choice([0, 1, 50, 700, 2500], 12_345).tolist(),
}


@pytest.mark.parametrize("case", SIZES)
def test_the_file_is_sound_and_holds_every_value(case, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "SPOOL_MEMORY", 100_000)
    path, values = database(tmp_path, SIZES[case])
    assert verify(str(path), subdir=False) == []
    with lmdb.open(str(path.parent), readonly=True, lock=False) as environment, environment.begin() as transaction:
        assert list(transaction.cursor()) == sorted(values.items())
        assert all(transaction.get(key) == value for key, value in values.items())
        assert (environment.info()["last_pgno"] + 1) * 4096 == path.stat().st_size


def test_a_deep_tree_can_be_read_and_changed_by_the_library(tmp_path, monkeypatch):
    monkeypatch.setattr(btree, "_FANOUT", 4)
    monkeypatch.setattr(btree, "_WINDOW", 37)
    path, values = database(tmp_path, [300] * 2345)
    assert verify(str(path), subdir=False) == []
    with lmdb.open(str(path.parent), map_size=1 << 26) as environment:
        assert environment.stat()["depth"] == 5
        with environment.begin(write=True) as transaction:
            for key in list(values)[::3]:
                assert transaction.pop(key) == values.pop(key)
                values[key + b"x"] = key * 200
                transaction.put(key + b"x", key * 200)
        with environment.begin() as transaction:
            assert list(transaction.cursor()) == sorted(values.items())
    assert verify(str(path), subdir=False) == []


def test_pages_are_full(tmp_path):
    path, values = database(tmp_path, [100] * 30_000)
    needed = sum(10 + len(key) + len(value) for key, value in values.items())
    assert path.stat().st_size < 1.05 * needed


def test_a_value_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(btree, "MAX_VALUE", 1000)
    with pytest.raises(ShardsmithError, match="cannot hold a record"):
        database(tmp_path, [1, 1001])


def test_merging_replaces_the_shards_with_one_database_of_plain_values(tmp_path):
    block, options = RECORDS["nested"], {"value": "pickle", "merge": True}
    write(tmp_path, block, {"lmdb": {}})
    parts = [packed(tmp_path, block[:10], {}, source="a", dropped={"empty": 2}), packed(tmp_path, block[10:], {})]
    merged = {
        "train": {"lmdb": pack_merged([block[:10], block[10:]], block.schema, "lmdb", options, tmp_path, "train")}
    }
    publish(tmp_path, parts, block.schema, {"lmdb": options}, {}, merged)

    assert list(contents(tmp_path)) == ["README.md", "index.parquet", "manifest.json", "train/lmdb/data.mdb"]
    with lmdb.open(str(tmp_path / "train/lmdb"), readonly=True, lock=False) as environment:
        assert [pickle.loads(environment.begin().get(b"%d" % i)) for i in range(len(block))] == block.to_pylist()
    data = shardsmith.open(tmp_path, allow_pickle=True)
    assert plain(list(data)) == block.to_pylist()
    assert data.index[["records", "read", "dropped_empty"]].values.tolist() == [[45, 47, 2]]
    assert data.manifest["splits"]["train"]["sources"]["a"]["documents"] == 10


def test_merging_replaces_our_database_but_nobody_elses(tmp_path):
    database(tmp_path / "ours", [1])
    database(tmp_path / "ours", [2])
    (tmp_path / "train/lmdb").mkdir(parents=True)
    (tmp_path / "train/lmdb/data.mdb").write_text("mine")
    with pytest.raises(ShardsmithError, match="not written by Shardsmith"):
        database(tmp_path, [1])
    assert (tmp_path / "train/lmdb/data.mdb").read_text() == "mine"
