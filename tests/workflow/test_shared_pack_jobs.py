"""Ranges of one untokenized file share a pack job, but are still resumed and repaired one by one."""

import os

import pytest

import runs
import shardsmith
from runs import jsonl, run, write

DOCUMENTS = [f"{number:04d} {'x' * 82}" for number in range(120)]
SOUND = jsonl(DOCUMENTS)
CONFIG = {"input": "data", "tokenizer": "none", "formats": ["mds"], "shard_size": len(SOUND) // 6}


def put(folder, broken=None):
    """The file keeps its size and time, so a broken line is noticed only by a job that reads it."""
    path = folder / "data/a.jsonl"
    write(path, SOUND if broken is None else SOUND.replace(b'"%04d' % broken, b"?%04d" % broken))
    os.utime(path, (10**9, 10**9))


def texts(folder):
    return [record["text"] for record in shardsmith.open(folder / "results")]


def test_a_new_file_costs_its_own_jobs(tmp_path):
    put(tmp_path)
    assert run(tmp_path, {**CONFIG, "shard_size": len(SOUND) // 12}).jobs["pack"] == 2
    assert len(shardsmith.open(tmp_path / "results").index) == 12
    write(tmp_path / "data/0.jsonl", SOUND[: len(SOUND) // 4])
    assert "reused 2 of 4 pack" in run(tmp_path).text
    assert texts(tmp_path) == DOCUMENTS[:30] + DOCUMENTS


@pytest.mark.parametrize(("lost", "broken"), [(False, 5), (True, 50)])
def test_a_job_goes_on_after_its_last_whole_shard(tmp_path, lost, broken):
    put(tmp_path, broken=90)
    assert "a.jsonl, line 91" in run(tmp_path, CONFIG, ok=False).last_line
    shards = list(tmp_path.glob("results/.shardsmith/waiting/*"))
    assert len(shards) == 4
    if lost:
        next(shard for shard in shards if b"0000 x" in shard.read_bytes()).unlink()
    put(tmp_path, broken)
    run(tmp_path)
    assert texts(tmp_path) == DOCUMENTS


def test_only_a_damaged_shard_is_packed_again(tmp_path):
    put(tmp_path, broken=110)
    run(tmp_path, {**CONFIG, "on_error": "skip"})
    output = tmp_path / "results"
    before = runs.digests(output)
    for number, broken in (2, 5), (0, 45):
        shard = sorted(output.glob("train/mds/*.mds"))[number]
        status = shard.stat()
        shard.write_bytes(shard.read_bytes()[:-1] + b"y")
        os.utime(shard, ns=(status.st_atime_ns, status.st_mtime_ns))
        put(tmp_path, broken)
        runs.command(tmp_path, [runs.SHARDSMITH[0], "verify", "results", "--repair"])
        assert runs.digests(output) == before
    shown = runs.command(tmp_path, [runs.SHARDSMITH[0], "inspect", "results", "100"])
    assert "a.jsonl, line 101" in shown.text


def test_a_forced_job_reads_everything_again(tmp_path):
    put(tmp_path)
    run(tmp_path, CONFIG)
    put(tmp_path, broken=5)
    assert "a.jsonl, line 6" in run(tmp_path, None, "--forceall", ok=False).last_line
