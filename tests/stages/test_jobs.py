"""Which tasks share a job, and the shard that the cache and the data set share."""

import errno
import os
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stage_runs import build, put

import runs
from runs import ids, library_ids, texts
from shardsmith import tokenizers
from shardsmith.engine.batches import JOB_BYTES, Load, Scheduling, batches
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan

RESULTS = Path("results")


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(0, JOB_BYTES // 4), max_size=40), st.none() | st.integers(1, 9))
def test_every_task_has_one_job_and_every_slot_has_work(weights, slots):
    loads = [Load(str(number), weight) for number, weight in enumerate(weights)]
    found = list(batches(loads, [], slots))
    assert list(chain(*found)) == [load.id for load in loads]
    assert len(found) == len(loads) or (slots and len(found) % slots == 0)


def test_shares_are_even_and_finished_work_weighs_nothing():
    def sizes(weights, slots):
        return list(map(len, batches([Load(str(n), weight) for n, weight in enumerate(weights)], [], slots)))

    assert sizes([128_000_000] * 12, 2) == [6, 6]
    assert sorted(sizes([128_000_000] * 90, 8)) == [5] * 6 + [6] * 10
    assert sizes([0] * 6 + [128_000_000] * 6, 2) == [9, 3]


def test_streams_and_earlier_jobs_stay_together():
    loads = [Load(name, 1, "archive" if name in "def" else None) for name in "abcdefg"]
    assert list(batches(loads, [["a", "c"], ["b", "gone"]], None)) == [["a", "c"], ["b"], ["d", "e", "f"], ["g"]]


@pytest.fixture
def config(model):
    for seed in range(6):
        put(f"data/{seed}.jsonl", [{"text": text} for text in texts(30, seed)])
    return {"tokenizer": model, "shard_size": "7KB", "formats": ["npz"]}


def test_grouping_changes_no_byte_and_another_number_of_cores_reruns_nothing(config):
    config |= {"formats": ["npz", "mds"], "dedup": True}
    assert build(**config, output="apart")["encode"] == 6
    assert build(**config, slots=2) == {"hash": 2, "dedup": 1, "encode": 2, "pack": 4, "index": 1}
    assert runs.digests(RESULTS) == runs.digests(Path("apart"))
    assert not build(**config, slots=5)


@pytest.mark.parametrize("is_local, jobs", [(True, 1), (False, 6)])
def test_only_local_jobs_are_long(is_local, jobs, config, monkeypatch):
    monkeypatch.setattr("shardsmith.engine.jobs.JOB_BYTES", 1)
    plan = Plan(validate({"input": "data", **config}), Scheduling(1, cores=1, is_local=is_local))
    plan.complete()
    rules = [job.rule for job in plan.jobs.by_id.values()]
    assert (rules.count("encode"), rules.count("pack")) == (jobs, jobs)
    watched = [path for id in plan.jobs.by_id for path in plan.jobs.results_of(id)]
    build(**config)
    assert sum(map(Path.exists, watched)) == 12 * is_local


def test_a_job_loads_its_tokenizer_once_and_skips_what_is_done(config, model, monkeypatch):
    loaded, load = [], tokenizers.load
    monkeypatch.setattr(tokenizers, "load", lambda *given, **options: loaded.append(1) or load(*given, **options))
    build(**config, slots=1)
    assert len(loaded) == 3  # The others are for the saved tokenizer and the report.
    before = {path: path.stat().st_mtime_ns for path in RESULTS.glob(".shardsmith/cache/[ep]*[ek]/*.json")}
    put("data/3.jsonl", [{"text": text} for text in texts(30, 9)])
    assert build(**config, slots=1) == {"encode": 1, "pack": 1, "index": 1}
    assert (
        sum(path.exists() and path.stat().st_mtime_ns == time for path, time in before.items()) == len(before) - 2 == 10
    )
    assert ids(RESULTS) == library_ids(model, [text for seed in (0, 1, 2, 9, 4, 5) for text in texts(30, seed)])


def test_keep_going_finishes_the_other_tasks_of_a_job(config, tmp_path):
    Path("data/0.jsonl").write_bytes(Path("data/0.jsonl").read_bytes() + b"{\n")
    done = runs.run(tmp_path, {"input": "data", **config}, "-j", "1", "--keep-going", ok=False)
    assert "0.jsonl, line 31" in done.last_line
    assert len(list(RESULTS.glob(".shardsmith/cache/encode/*.json"))) == 5


def test_plain_npz_is_written_once_and_another_format_needs_no_tokenizing(config):
    build(**config)
    shards, before = sorted(RESULTS.glob("train/npz/*")), ids(RESULTS)
    assert {path.stat().st_ino for path in shards} == {path.stat().st_ino for path in RESULTS.glob(".*/cache/*/*.npz")}
    digests = runs.digests(RESULTS)
    assert "encode" not in build(**config | {"formats": ["mds"]})
    assert ids(RESULTS) == before and not shards[0].exists()
    assert "encode" not in build(**config)
    assert runs.digests(RESULTS) == digests


@pytest.mark.parametrize("why", ["another format came first", "no hard links"])
def test_plain_npz_has_the_same_bytes_without_a_link(config, monkeypatch, why):
    def refuse(*_):
        raise OSError(errno.EPERM, "no hard links")

    build(**config, output="linked")
    if why == "no hard links":
        monkeypatch.setattr(os, "link", refuse)
    else:
        build(**config | {"formats": ["mds"]})
    build(**config)
    assert runs.digests(RESULTS) == runs.digests(Path("linked"))
    assert {path.stat().st_nlink for path in RESULTS.glob("train/npz/*")} == {1}


def test_a_shard_that_is_overwritten_in_place_is_encoded_again(config):
    build(**config)
    before, shard = runs.digests(RESULTS), min(RESULTS.glob("train/npz/*"))
    shard.unlink()
    assert build(**config) == {"pack": 1, "index": 1}
    shard.write_bytes(bytes(shard.stat().st_size))
    assert build(**config) == {"encode": 1, "pack": 1, "index": 1}
    assert runs.digests(RESULTS) == before
