"""How a large run is sized and saved, and commands too long for an argument."""

import lmdb
import pytest

import runs
from runs import jsonl, write
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.jobs import Job
from shardsmith.orchestration import saved_jobs, sizing

LONGEST_ARGUMENT = 128 << 10
SHARD = 128_000_000


def test_jobs_that_name_all_parts_get_their_whole_spec(tmp_path, monkeypatch):
    documents = [f"{number} {'x' * 990}" for number in range(1500)]
    write(tmp_path / "a.jsonl", jsonl(documents))
    config = {"input": "a.jsonl", "tokenizer": "none", "formats": ["lmdb"], "lmdb": {"merge": True}}
    runs.run(tmp_path, {**config, "shard_size": "1KB"})
    monkeypatch.chdir(tmp_path)
    jobs = runs.plan(tmp_path).jobs
    long = {job.rule for job in jobs.by_id.values() if len(jobs.message(job.id)) > LONGEST_ARGUMENT}
    assert long == {"pack", "index"}
    with lmdb.open("results/train/lmdb", readonly=True, lock=False) as env, env.begin() as txn:
        assert txn.get(b"num_samples") == b"1500"


def test_a_larger_part_asks_for_more_but_a_stream_does_not():
    small, large = (sizing.size_of(Job("encode", "", {}, [], size), size) for size in (SHARD, 10 * SHARD))
    assert large.mem_mb > small.mem_mb and large.minutes > small.minutes
    assert sizing.size_of(Job("pack", "", {}, [], 8000 * SHARD), SHARD).mem_mb < 5000


def test_saved_jobs_are_found_until_their_run_is_retired(tmp_path):
    entries = {f"{number * 7919 % 1000:03d}{'-0' * (number % 2)}": ["\n" * number] for number in range(300)}
    path = saved_jobs.save(saved_jobs.new_folder(tmp_path), {"a": 1}, entries, tmp_path)
    saved = saved_jobs.SavedJobs(path)
    assert saved.header == {"a": 1}
    assert {id: saved.get(id) for id in entries} == entries
    assert [saved.get(id) for id in ("", "00", "919", "zzz")] == [None] * 4
    saved_jobs.retire(tmp_path)
    with pytest.raises(ShardsmithError, match="a later run has taken over"):
        saved_jobs.SavedJobs(path)
