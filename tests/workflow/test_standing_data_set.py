"""A published data set stays whole until the next one is."""

import os
import shutil
from pathlib import Path

import pytest

import runs
import shardsmith
from runs import ids, jsonl, library_ids, run, texts, write
from shardsmith.dataset import checks
from shardsmith.storage.locations import at

KILLER = """
import os, signal, sys

def kill(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("lmdb/data.mdb"):
        os.killpg(0, signal.SIGKILL)

sys.addaudithook(kill)
"""


@pytest.fixture
def config(tmp_path, model):
    write(tmp_path / "data/a.jsonl", jsonl(texts(50)))
    config = {"input": "data", "tokenizer": model, "formats": ["mds", "lmdb"], "lmdb": {"merge": True}}
    run(tmp_path, {**config, "shard_size": "12KB"})
    return {**config, "shard_size": "12KB"}


def state(output):
    """Every entry that a reader can see, and when each file was written."""
    paths = (path for path in output.rglob("*") if ".shardsmith" not in path.parts)
    return {path: path.is_file() and (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}


def test_a_failed_run_changes_nothing_and_keeps_its_work(tmp_path, model, config):
    output = tmp_path / "results"
    before = state(output)
    write(tmp_path / "data/b.jsonl", jsonl(texts(50, 1)))
    write(tmp_path / "data/c.jsonl", jsonl(texts(50, 2)) + b"{")
    assert "c.jsonl, line 51" in run(tmp_path, None, "--keep-going", ok=False).last_line
    assert state(output) == before and not checks.check(at(output)).faults

    (tmp_path / "data/c.jsonl").unlink()
    assert run(tmp_path).jobs == {"pack": 1, "index": 1}  # Just the merged database.
    assert ids(output) == ids(output, format="lmdb") == library_ids(model, texts(50) + texts(50, 1))
    (shard,) = output.glob("train/mds/a-*")
    assert state(output)[shard] == before[shard] and not os.listdir(output / ".shardsmith/waiting")


def test_a_config_that_is_changed_back_packs_nothing(tmp_path, config):
    output = tmp_path / "results"
    before, digests = state(output), runs.digests(output)
    assert run(tmp_path, {**config, "eos": False}, "--until", "pack").jobs == {"encode": 1, "pack": 2}
    assert state(output) == before
    assert run(tmp_path, config).jobs == {"index": 1}
    assert runs.digests(output) == digests and not os.listdir(output / ".shardsmith/waiting")


def test_the_tokenizer_target_leaves_a_data_set_its_own(tmp_path, lossy_model, config):
    output = tmp_path / "results"
    before = state(output)
    assert "is results/tokenizer/tokenizer.model." in run(tmp_path, None, "tokenizer").text
    for _ in range(2):
        said = run(tmp_path, {**config, "tokenizer": lossy_model}, "tokenizer").text
        assert "is results/.shardsmith/waiting/tokenizer/tokenizer.model. The data set in results keeps" in said
    assert (output / ".shardsmith/waiting/tokenizer/tokenizer.model").read_bytes() == Path(lossy_model).read_bytes()
    assert state(output) == before


@pytest.mark.parametrize("next_run", ["failing", "changed back"])
def test_the_next_run_completes_a_killed_switch(tmp_path, model, config, next_run):
    output = tmp_path / "results"
    write(tmp_path / "killer/sitecustomize.py", KILLER.encode())
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "killer")}
    run(tmp_path, {**config, "eos": False}, ok=False, env=environment, start_new_session=True)
    with pytest.raises(shardsmith.ShardsmithError, match="the next one completes the switch"):
        shardsmith.open(output)

    if next_run == "failing":
        write(tmp_path / "data/b.jsonl", b"{")
    run(tmp_path, config, ok=next_run != "failing")
    assert ids(output) == ids(output, format="lmdb") == library_ids(model, texts(50), eos=next_run != "failing")
    assert not checks.check(at(output)).faults and len(os.listdir(output / "train/mds")) == 2


def test_a_changed_manifest_or_a_damaged_index_is_written_again(tmp_path, config):
    output = tmp_path / "results"
    before = runs.digests(output)
    for name, content in ("manifest.json", (output / "manifest.json").read_bytes() + b" "), ("index.parquet", b"PAR"):
        (output / name).write_bytes(content)
        assert run(tmp_path).jobs == {"index": 1}
        assert (output / name).read_bytes() != content and runs.digests(output) == before


def test_a_data_set_of_the_first_release_is_replaced(tmp_path, model):
    output = shutil.copytree(runs.ROOT / "tests/stored/1/tokens", tmp_path / "results")
    before = state(output)
    write(tmp_path / "a.jsonl", jsonl(texts(5)) + b"{")
    run(tmp_path, {"input": "a.jsonl", "tokenizer": model}, ok=False)
    assert state(output) == before
    write(tmp_path / "a.jsonl", jsonl(texts(5)))
    run(tmp_path)
    assert sorted(os.listdir(output / "train")) == ["npz", "npz-offsets"]
    assert set(os.listdir(output / "tokenizer")) == {"tokenizer.model", "tokenizer_config.json", "tokenizer.4.0.0.json"}
    assert ids(output) == library_ids(model, texts(5))
