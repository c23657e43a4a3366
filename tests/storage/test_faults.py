"""Faults during a run. Each ends in a clear error that publishes nothing, and the next run in the right bytes."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from storage_cases import contents, flip, prepare

import runs
import shardsmith
from runs import run
from shardsmith.engine.job_context import JobContext
from shardsmith.pipeline.config import read, validate
from shardsmith.pipeline.planning import Plan
from shardsmith.steps.publish import index


def test_a_full_disk(tmp_path, finished):
    """The disk is a small tmpfs that only this run sees. It has room for the encoded parts, but not for all shards."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    mount = "mkdir -p results && mount -t tmpfs -o size=200k none results"
    prepare(tmp_path)
    workflow = shlex.join([*runs.SHARDSMITH, "mine.yaml", "-j", "2"])
    if shutil.which("unshare") and not subprocess.run([*unshare, "sh", "-c", mount], cwd=tmp_path).returncode:
        command = [*unshare, "sh", "-c", f"{mount} && {workflow}; status=$?; cp -a results full; exit $status"]
        failed, message = runs.command(tmp_path, command, ok=False), "No space left on device"
        (tmp_path / "full").replace(tmp_path / "results")
    else:  # where nothing may be mounted
        command = ["bash", "-c", f"ulimit -f 16 && exec {workflow}"]
        failed, message = runs.command(tmp_path, command, ok=False), "File too large"
    assert message in failed.last_line
    assert contents(tmp_path / "results").items() < contents(finished / "results").items()
    assert not (tmp_path / "results/manifest.json").exists()
    run(tmp_path)
    assert contents(tmp_path / "results") == contents(finished / "results")


def job_of(process):
    """Waits for a job of this run."""
    while process.poll() is None:
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if child.cmdline()[-1:] == [str(runs.ROOT / "scripts/shardsmith/job.py")]:
                    return child
        time.sleep(0.005)
    pytest.fail("the run ended first")


def test_a_worker_is_killed(tmp_path, finished):
    prepare(tmp_path)
    arguments = [*runs.SHARDSMITH, "mine.yaml", "-j", "2"]
    with subprocess.Popen(
        arguments, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as first:
        job_of(first).send_signal(signal.SIGKILL)
        text = first.communicate()[0]
    assert first.returncode == 1 and "killed" in text.splitlines()[-1].lower() and "Traceback" not in text
    assert not (tmp_path / "results/manifest.json").exists()
    run(tmp_path)
    assert contents(tmp_path / "results") == contents(finished / "results")


def test_a_bit_flips_in_the_cache(copy, finished):
    def again(*arguments, **options):
        return run(finished, None, "--config", f"output={copy}", *arguments, **options)

    for path in copy.glob(".shardsmith/cache/encode/*.arrow"):
        flip(path)
    shard = min(copy.glob("train/mds/*.mds"))
    shard.unlink()
    assert "was damaged in the cache" in again(ok=False).last_line
    assert not shard.exists()
    again()
    assert contents(copy) == contents(finished / "results")


def test_files_behind_a_listing_are_remade_without_snakemakes_records(tmp_path):
    prepare(tmp_path, tokenizer="none", formats=["mds"], shuffle=True, dedup=True)
    run(tmp_path)
    output = tmp_path / "results"
    expected = contents(output)
    damaged = [min(output.glob(f".shardsmith/cache/{step}/*.arrow")) for step in ("shuffle", "dedup")]
    for path in damaged:
        flip(path)
    min(output.glob("train/mds/*.mds")).unlink()
    shutil.rmtree(tmp_path / ".snakemake")
    assert "was damaged in the cache" in run(tmp_path, ok=False).last_line and not any(map(Path.exists, damaged))
    run(tmp_path)
    assert contents(output) == expected


def test_a_shard_changes_before_it_is_published(copy, finished, monkeypatch):
    monkeypatch.chdir(finished)
    plan = Plan(validate({**read(finished / "mine.yaml"), "output": str(copy)}))
    plan.complete()
    shard = min(copy.glob("train/mds/*.mds"))
    flip(shard)
    os.utime(shard)
    before = contents(copy)
    with pytest.raises(shardsmith.ShardsmithError, match="changed or removed during the run"):
        index.run(JobContext("index", plan.index_id, str(copy)), plan.jobs.by_id[plan.index_id].spec)
    assert contents(copy) == before


@pytest.mark.parametrize("ends_well", [True, False])
def test_lmdb_is_built_on_the_nodes_own_disk(tmp_path, monkeypatch, ends_well):
    block = {"tokens": np.arange(5000, dtype=np.uint16).reshape(50, 100)}
    with shardsmith.Writer(tmp_path / "plain", "lmdb") as writer:
        writer.write(block)
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as scratch:
        monkeypatch.setenv("SHARDSMITH_SCRATCH", scratch)
        writer = shardsmith.Writer(tmp_path / "moved", "lmdb")
        writer.write(block)
        assert list(Path(scratch).rglob("lmdb"))
        writer.close() if ends_well else writer.abort()
        assert not os.listdir(scratch)
    assert contents(tmp_path / "moved") == (contents(tmp_path / "plain") if ends_well else {})
