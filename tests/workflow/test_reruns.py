"""Which jobs run after a change."""

import gzip
import os
import shutil

import pytest

import runs
import shardsmith
from runs import ids, jsonl, library_ids, run, texts, write

ONE_PART = {"encode": 1, "pack": 1, "index": 1}


@pytest.fixture
def config(tmp_path, model):
    """Each file is a part."""
    for seed, name in enumerate("bd"):
        write(tmp_path / f"data/{name}.jsonl", jsonl(texts(50, seed)))
    config = {"input": "data", "tokenizer": model, "shard_size": "12KB"}
    assert run(tmp_path, config).jobs == {"encode": 2, "pack": 2, "index": 1}
    return config


def listed_and_present(output):
    return set(shardsmith.open(output).index.path), {f"train/npz/{name}" for name in os.listdir(output / "train/npz")}


def test_a_file_added_changed_or_removed(tmp_path, model, config):
    write(tmp_path / "data/a.jsonl", jsonl(texts(50, 7)))
    assert run(tmp_path).jobs == ONE_PART
    assert ids(tmp_path / "results") == library_ids(model, texts(50, 7) + texts(50, 0) + texts(50, 1))

    write(tmp_path / "data/b.jsonl", jsonl(texts(50, 0)[::-1]))  # of the same size, and older
    os.utime(tmp_path / "data/b.jsonl", (1e9, 1e9))
    assert run(tmp_path).jobs == ONE_PART

    (tmp_path / "data/a.jsonl").unlink()
    assert run(tmp_path).jobs == {"index": 1}
    assert ids(tmp_path / "results") == library_ids(model, texts(50, 0)[::-1] + texts(50, 1))
    listed, present = listed_and_present(tmp_path / "results")
    assert listed == present and len(list((tmp_path / "results").rglob("*.arrow"))) == 2


def test_a_format_added_or_removed(tmp_path, config):
    before = runs.digests(tmp_path / "results")
    assert run(tmp_path, {**config, "formats": ["npz", "mds"]}).jobs == {"pack": 2, "index": 1}
    write(tmp_path / "results/train/mds/mine.txt", b"not yours")
    assert run(tmp_path, config).jobs == {"index": 1}
    assert os.listdir(tmp_path / "results/train/mds") == ["mine.txt"]
    shutil.rmtree(tmp_path / "results/train/mds")
    assert runs.digests(tmp_path / "results") == before


def test_the_tokenizer_changed_under_the_same_name(tmp_path, model, lossy_model, config):
    shutil.copy(model, tmp_path / "sp.model")
    run(tmp_path, {**config, "tokenizer": "sp.model"})
    os.utime(tmp_path / "sp.model")
    assert not run(tmp_path).jobs
    shutil.copy(lossy_model, tmp_path / "sp.model")
    assert run(tmp_path).jobs == {"encode": 2, "pack": 2, "index": 1}
    assert ids(tmp_path / "results") == library_ids(lossy_model, texts(50, 0) + texts(50, 1))
    listed, present = listed_and_present(tmp_path / "results")
    assert listed == present


def test_nothing_runs_after_a_move_or_without_snakemakes_memory(tmp_path, config):
    shutil.rmtree(tmp_path / ".snakemake")
    (tmp_path / "results").rename(tmp_path / "moved")
    assert not run(tmp_path, {**config, "output": "moved"}).jobs


def test_lost_files_are_made_again(tmp_path, config):
    output = tmp_path / "results"
    before = runs.digests(output)
    os.truncate(next((output / "train/npz").iterdir()), 100)  # The cache shares this file.
    assert run(tmp_path).jobs == ONE_PART
    for name in "index.parquet", "manifest.json":
        (output / name).unlink()
        assert run(tmp_path).jobs == {"index": 1}
    assert runs.digests(output) == before and not run(tmp_path).jobs


def test_an_archive_is_unpacked_only_when_its_text_is_needed(tmp_path, model):
    write(tmp_path / "data/b.jsonl.gz", gzip.compress(jsonl(texts(100))))
    config = {"input": "data", "tokenizer": model, "shard_size": "12KB"}
    everything = {"split": 1, "sizes": 1, "encode": 2, "pack": 2, "index": 1}
    assert run(tmp_path, config).jobs == everything
    assert run(tmp_path, {**config, "formats": ["lmdb"]}).jobs == {"pack": 2, "index": 1}
    write(tmp_path / "data/a.jsonl.gz", gzip.compress(jsonl(texts(100, 1))))
    assert run(tmp_path).jobs == everything
    assert run(tmp_path, {**config, "eos": False}).jobs == {"split": 2, "encode": 2, "pack": 2, "index": 1}
    assert ids(tmp_path / "results") == library_ids(model, texts(100, 1) + texts(100), eos=False)
