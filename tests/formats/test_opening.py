import gc
import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from format_cases import ALL_FORMATS, RECORDS, SHARDED, contents, documents, plain, write

import runs
import shardsmith
from shardsmith import ShardsmithError
from shardsmith.dataset.reading import shards

BLOCK = documents(60)
EXPECTED = BLOCK.to_pylist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A data set that was moved after it was written."""
    root = tmp_path_factory.mktemp("opening")
    write(root / "written", BLOCK, ALL_FORMATS, parts=12)
    shutil.rmtree(root / "written/.shardsmith")
    return (root / "written").rename(root / "moved {é}")


def test_indexing(folder):
    data = shardsmith.open(folder)
    assert (len(data), data.format) == (60, "npz")
    for number in (0, 4, 5, 59, -1, -60, np.int8(-7), np.uint64(33), np.array(3)):
        assert plain(data[number]) == EXPECTED[number]
    assert plain(data[3:40:7]) == EXPECTED[3:40:7]
    assert plain(data[::-1]) == EXPECTED[::-1]
    assert plain(data[[9, -1, 9]]) == plain(data[np.array([9, 59, 9])]) == [EXPECTED[9], EXPECTED[59], EXPECTED[9]]
    for number in (60, -61):
        with pytest.raises(IndexError):
            data[number]
    for wrong in ("tokens", 1.0, [True, False], np.array([True, False])):
        with pytest.raises(TypeError):
            data[wrong]


def test_it_describes_itself(folder):
    data = shardsmith.open(folder, format="mds")
    assert "split='train', format='mds': 60 records in 12 shards; columns tokens" in repr(data)
    assert data.index.first_record.tolist() == list(range(0, 60, 5))
    assert data.manifest["splits"]["train"]["records"] == 60


@pytest.mark.parametrize(
    "format",
    ["npz", "lmdb", "mds", "litdata", "megatron", "nanogpt", "llmc", "olmo", "nanotron", "webdataset", "arrow"],
)
def test_arrays_are_read_only_views_of_the_file(format, folder):
    data = shardsmith.open(folder, format=format)
    assert np.shares_memory(data[1]["tokens"], data[1]["tokens"])
    assert not data[1]["tokens"].flags.writeable


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_open_files_are_bounded_and_records_outlive_them(format, folder, monkeypatch):
    monkeypatch.setattr(shards, "MAX_OPEN", 2)
    gc.collect()
    before, files = len(os.listdir("/dev/fd")), contents(folder)
    data = shardsmith.open(folder, format=format)
    records = list(data)
    assert len(os.listdir("/dev/fd")) <= before + 2
    del data
    assert len(os.listdir("/dev/fd")) <= before
    assert plain(records) == EXPECTED
    assert contents(folder) == files


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_threads_and_opening_twice(format, folder, monkeypatch):
    monkeypatch.setattr(shards, "MAX_OPEN", 3)
    both = [shardsmith.open(folder, format=format) for _ in range(2)]
    numbers = np.random.default_rng(0).integers(0, 60, 600).tolist()
    with ThreadPoolExecutor(4) as pool:
        records = list(pool.map(lambda turn: both[turn % 2][numbers[turn]], range(600)))
    assert plain(records) == [EXPECTED[number] for number in numbers]


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_threads_that_take_turns_at_every_collection(format, folder):
    """The collector runs finalizers, and so other threads, in the middle of C code. `ast.parse` does not bear that."""

    def give_way(phase, info):
        time.sleep(0)

    def read(depth):
        return read(depth - 1) if depth else plain(shardsmith.open(folder, format=format)[::5])

    thresholds = gc.get_threshold()
    gc.callbacks.append(give_way)
    gc.set_threshold(5, 10**9, 10**9)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(read, range(8)))
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(give_way)
    assert found == [EXPECTED[::5]] * 8


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_fork_after_reading(format, folder):
    data = shardsmith.open(folder, format=format)
    list(data)

    def read():
        assert plain(list(data)) == plain(list(shardsmith.open(folder, format=format))) == EXPECTED

    child = multiprocessing.get_context("fork").Process(target=read)
    child.start()
    child.join()
    assert child.exitcode == 0
    read()


def test_it_pickles_small_and_notices_a_new_data_set(tmp_path, monkeypatch):
    write(tmp_path / "out", BLOCK, {"lmdb": {}})
    monkeypatch.chdir(tmp_path)
    data = shardsmith.open("out")
    list(data)
    pickled = pickle.dumps(data)
    monkeypatch.chdir(tmp_path / "out")
    assert len(pickled) < 500
    assert plain(list(pickle.loads(pickled))) == EXPECTED
    write(tmp_path / "out", BLOCK[1:], {"lmdb": {}})
    with pytest.raises(ShardsmithError, match="written again"):
        pickle.loads(pickled)


def test_pickled_values_need_permission(tmp_path):
    write(tmp_path, RECORDS["strings"], {"lmdb": {"value": "pickle"}})
    with pytest.raises(ShardsmithError, match="allow_pickle=True"):
        shardsmith.open(tmp_path)[0]
    assert shardsmith.open(tmp_path, allow_pickle=True)[1] == {"text": f"{1:0100}"}


def test_decode_uses_the_data_sets_own_tokenizer(tmp_path, folder):
    import sentencepiece

    (tmp_path / "tokenizer").mkdir()
    with (tmp_path / "tokenizer/tokenizer.model").open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["a cab"]), model_writer=model, model_type="char", minloglevel=2
        )
    ids = sentencepiece.SentencePieceProcessor(str(tmp_path / "tokenizer/tokenizer.model")).encode(["a cab", "baa"])
    about = {"tokenizer": {"file": "tokenizer/tokenizer.model", "vocab_size": 7}}
    write(tmp_path, pa.record_batch({"tokens": ids}).cast(BLOCK.schema), {"npz": {}}, about=about)
    assert shardsmith.open(tmp_path).decode(1) == "baa"
    with pytest.raises(TypeError, match=r"by its number, not by \[1, 2\]"):
        shardsmith.open(tmp_path).decode([1, 2])
    with pytest.raises(ShardsmithError, match="without a tokenizer"):
        shardsmith.open(folder).decode(0)


def test_what_cannot_be_opened_says_why(folder, tmp_path):
    with pytest.raises(ShardsmithError, match="not a complete data set"):
        shardsmith.open(folder / "train")
    with pytest.raises(ShardsmithError, match=r"no split 'dev'\. Choose from train"):
        shardsmith.open(folder, "dev")
    write(tmp_path, BLOCK, {"npz": {}})
    with pytest.raises(ShardsmithError, match=r"no format 'mds'\. Choose from npz"):
        shardsmith.open(tmp_path, format="mds")
    (tmp_path / "index.parquet").write_bytes((tmp_path / "index.parquet").read_bytes()[::-1])
    with pytest.raises(ShardsmithError, match="does not match the manifest"):
        shardsmith.open(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"format_version": 2}))
    with pytest.raises(ShardsmithError, match="Upgrade"):
        shardsmith.open(tmp_path)


@pytest.mark.parametrize(("old", "new"), [(b"<u2", b">u2"), (b"<u2", b"<f2"), (b"False", b"True "), (b"(", b"[")])
def test_a_damaged_array_header_gives_no_other_numbers(old, new, tmp_path):
    write(tmp_path, BLOCK, {"npz": {}}, parts=1)
    (shard,) = tmp_path.glob("train/npz/*")
    before, mark, after = shard.read_bytes().partition(b"'descr'")
    shard.write_bytes(before + mark + after.replace(old, new, 1))
    with pytest.raises(ShardsmithError, match=f"{shard.name}: damaged"):
        shardsmith.open(tmp_path)[0]


@pytest.mark.parametrize("format", SHARDED)
def test_a_damaged_shard_is_named_when_it_is_reached(format, tmp_path):
    parts = write(tmp_path, BLOCK, {format: {}}, parts=4)
    missing, short, garbled, _ = (tmp_path / part.shards[format][0]["files"][-1]["path"] for part in parts)
    missing.unlink()
    short.write_bytes(short.read_bytes()[:-1])
    garbled.write_bytes(b"\x7f" * garbled.stat().st_size)
    data = shardsmith.open(tmp_path)
    assert plain(data[45:]) == EXPECTED[45:]
    for number, message in [(0, f"{missing.name}: missing"), (15, f"{short.name}: truncated"), (30, "damaged")]:
        with pytest.raises(ShardsmithError, match=message):
            data[number]


@pytest.mark.parametrize("options", [{}, {"compress": True}])
def test_local_npz_needs_only_numpy_and_pyarrow(tmp_path, options):
    write(tmp_path, BLOCK, {"npz": options})
    script = """
import sys

class OnlyThese:
    def find_spec(self, name, path=None, target=None):
        top = name.partition(".")[0]
        if top not in {*sys.stdlib_module_names, "numpy", "pyarrow", "shardsmith"} and not top.startswith("_"):
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, OnlyThese())
import shardsmith
data = shardsmith.open(sys.argv[1])
print(len(list(data)), len(list(data.stream())), len(list(data.windows(4, 2, steps=3))))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "60 60 3\n"
