"""A damaged file in the cache or in a source gives an error that names it, and never other shards."""

import gzip
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
from stage_runs import build, failure, put

import runs
from shardsmith import ShardsmithError
from shardsmith.core import once
from shardsmith.engine import checksums
from shardsmith.engine.cache import folders
from shardsmith.engine.job_context import JobContext
from shardsmith.pipeline import job_main
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan

RESULTS = Path("results")
CACHE = RESULTS / ".shardsmith/cache"
DAMAGES = {
    "flipped": lambda content: (
        content[: len(content) // 2] + bytes([content[len(content) // 2] ^ 1]) + content[len(content) // 2 + 1 :]
    ),
    "zeroed": lambda content: bytes(len(content)),
    "empty": lambda content: b"",
}


def damage(path, how="flipped"):
    """The time stays, as on a failing disk."""
    status = path.stat()
    path.write_bytes(DAMAGES[how](path.read_bytes()))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.fixture
def config():
    """Has every step that leaves files for another one."""
    texts = runs.texts(120)
    put("data/a.jsonl", [*({"text": text} for text in texts), {"text": texts[0]}, {"text": texts[2] + " the"}, {}])
    runs.write(Path("other/b.jsonl.gz"), gzip.compress(runs.jsonl(runs.texts(500, 1))))
    put("test.jsonl", [{"text": texts[5]}])
    return {
        "input": [{"path": "data", "weight": 1}, {"path": "other", "weight": 2}],
        "tokenizer": {"train": "bpe", "vocab_size": 400},
        "formats": ["npz"],
        "shard_size": "40KB",
        "on_error": "skip",
        "dedup": "near",
        "decontaminate": ["test.jsonl"],
        "validation": 0.1,
        "shuffle": True,
    }


def test_a_file_is_checked_by_each_step_that_reads_it(config):
    build(**config)
    expected, intact = runs.digests(RESULTS), shutil.copytree(RESULTS, "intact")
    assert {folder.name for folder in CACHE.iterdir()} <= set(folders())
    readers = {
        "split/*.plain": "encode",
        "count/*.counts": "merge",
        "merge/*": "train",
        "train/*/tokenizer.json": "encode",
        "encode/*.arrow": "shuffle",
        "encode/*.json": "shuffle",
        "test_items/*.index": "screen",
        "screen/*.npy": "shuffle",
        "hash/*.arrow": "dedup",
        "hash/*.npy": "shuffle",
        "dedup/*": "shuffle",
        "minhash/*.signatures": "near_compare",
        "near_match/*": "near_compare",
        "near_compare/*": "near_cluster",
        "near_cluster/*.arrow": "shuffle",
        "tally/*.npy": "mix",
        "mix/*": "shuffle",
        "shuffle/*.arrow": "pack",
        "pack/*.json": "index",
        "rejected/*": "index",
    }
    plan = Plan(validate(config))
    plan.complete()
    for pattern, reader in readers.items():
        shutil.copytree(intact, RESULTS, dirs_exist_ok=True)
        paths = list(CACHE.glob(pattern))
        for path in paths:
            damage(path)
        with pytest.raises(ShardsmithError, match="was damaged in the cache") as caught:
            for job in (job for job in plan.jobs.by_id.values() if job.rule == reader):
                job_main.run(JobContext(job.rule, job.name, str(RESULTS)), job.spec)
            pytest.fail(f"{reader} did not notice {pattern}")
        assert Path(str(caught.value).partition(": ")[0]) in paths and not any(map(Path.exists, paths))
    build(**config)
    assert runs.digests(RESULTS) == expected


@pytest.mark.parametrize(
    ("pattern", "how"),
    [("**/*", "zeroed"), ("**/*", "empty"), ("**/*.arrow", "flipped"), ("listing/*", "empty"), ("digests/*", "zeroed")],
)
def test_many_damaged_files_cost_at_most_one_run(config, pattern, how):
    build(**config)
    expected = runs.digests(RESULTS)
    for path in CACHE.glob(pattern):
        if path.is_file() and path.stat().st_size:
            damage(path, how)
    shutil.rmtree(RESULTS / "train")
    try:
        build(**config)
    except ShardsmithError as error:
        assert "was damaged in the cache" in str(error)
        build(**config)
    assert runs.digests(RESULTS) == expected


def test_a_shard_that_was_torn_while_it_waited():
    put("data/a.jsonl", ({"text": text} for text in runs.texts(9)))
    runs.write(RESULTS / "inputs.jsonl", b"in the way of the switch")
    assert "in the way" in failure(tokenizer="none")
    (RESULTS / "inputs.jsonl").unlink()
    for path in RESULTS.glob(".shardsmith/waiting/*"):
        damage(path, "zeroed")
    assert ".parquet: was damaged while it waited" in failure(tokenizer="none")
    assert build(tokenizer="none") == {"pack": 1, "index": 1}
    build(tokenizer="none", output="fresh")
    assert runs.digests(RESULTS) == runs.digests(Path("fresh"))


def test_a_large_file_is_read_once_however_many_jobs_need_it(monkeypatch):
    for number in range(6):
        put(f"data/{number}.jsonl", ({"text": text} for text in runs.texts(2500, number)))
    config = {"tokenizer": "none", "shuffle": True, "shard_size": "500KB", "slots": 6}
    build(**config)
    shutil.rmtree(RESULTS / "train")
    reads, real = Counter(), checksums._xxh3_of
    monkeypatch.setattr(checksums, "_xxh3_of", lambda path: (reads.update([path]), real(path))[1])
    monkeypatch.setenv(once.VARIABLE, "a run")
    assert build(**config)["pack"] > 2
    assert {reads[path] for path in CACHE.glob("shuffle/*.arrow")} == {1}


@pytest.mark.parametrize("pattern", ["train/npz/*", "train/npz-offsets/*", "tokenizer/tokenizer_config.json"])
def test_a_damaged_shard_of_a_source(config, pattern):
    build(input="other", tokenizer=config["tokenizer"], formats=["npz"], output="first")
    damage(path := min(Path("first").glob(pattern)))
    assert f"{path}: does not match its checksum" in failure(input="first")
    assert not (RESULTS / "manifest.json").exists()


@pytest.mark.parametrize("how", ["flipped", "empty"])
def test_the_size_of_an_archive_which_the_planner_reads(config, how):
    settings = {"input": "other", "tokenizer": "none", "shard_size": config["shard_size"]}
    build(**settings)
    expected = runs.digests(RESULTS)
    damage(path := min(CACHE.glob("split/*.size")), how)
    assert failure(**settings).startswith(f"{path}: was damaged in the cache")
    build(**settings)
    assert runs.digests(RESULTS) == expected
