"""What was opened before a rerun gives the old records, or says so."""

import pickle
import shutil

import numpy as np
import pytest

import runs
import shardsmith
from shardsmith import ShardsmithError

AGAIN = "written again: open it anew"
OLD = np.arange(40, dtype=np.int32).reshape(8, 5)
MERGED = {"format": "lmdb", "merge": True}
VARIANTS = {**{name: {"format": name} for name in runs.ID_FORMATS}, "merged": MERGED}
WAYS = {
    "number": lambda data: data[0],
    "order": list,
    "stream": lambda data: list(data.stream()),
    "windows": lambda data: list(data.windows(4, 2, steps=1)),
    "pickled": lambda data: pickle.loads(pickle.dumps(data)),
    "pickled stream": lambda data: list(pickle.loads(pickle.dumps(data.stream()))),
}


def write(where, rows, split="train", **options):
    with shardsmith.Writer(where, split=split, shard_size=80, **options) as writer:
        writer.write({"tokens": rows})


def ids(data):
    return [record["tokens"].tolist() for record in data]


def check_every_way(where, options):
    write(where, OLD, **options)
    mapped, unread = shardsmith.open(where), shardsmith.open(where)
    is_remote = isinstance(where, str)
    assert is_remote or ids(mapped) == OLD.tolist()
    write(where, OLD + 1, **options)  # The files keep their sizes.
    for read in WAYS.values():
        with pytest.raises(ShardsmithError, match=AGAIN):
            read(unread)
    assert is_remote or ids(mapped) == OLD.tolist()


@pytest.mark.parametrize("variant", VARIANTS)
def test_in_a_folder(tmp_path, variant):
    check_every_way(tmp_path, VARIANTS[variant])


@pytest.mark.parametrize("variant", ["npz", "merged"])
def test_on_s3(s3, variant):
    check_every_way(s3.url(), VARIANTS[variant])


@pytest.mark.parametrize("variant", ["npz", "merged"])
def test_shards_that_a_rerun_keeps_are_still_read(tmp_path, variant):
    write(tmp_path, OLD, **VARIANTS[variant])
    data = shardsmith.open(tmp_path)
    write(tmp_path, OLD + 1, "test", **VARIANTS[variant])
    assert ids(data) == OLD.tolist()


def test_a_pickled_copy_whose_format_is_gone(tmp_path):
    write(tmp_path, OLD, format="npz")
    pickled = pickle.dumps(shardsmith.open(tmp_path))
    write(tmp_path, OLD, format="mds")
    with pytest.raises(ShardsmithError, match=AGAIN):
        pickle.loads(pickled)


def test_decode_never_uses_another_tokenizer(copy, finished, tmp_path):
    early, late = shardsmith.open(copy), shardsmith.open(copy)
    text = early.decode(0)
    assert ids(late) == ids(early)  # Both have all shards mapped.
    shutil.copytree(finished / "data", tmp_path / "data")
    model = runs.train(tmp_path / "other.model", model_type="bpe", vocab_size=260)
    runs.run(tmp_path, {"input": "data", "tokenizer": model})
    assert early.decode(0) == text
    with pytest.raises(ShardsmithError, match=AGAIN):
        late.decode(0)
