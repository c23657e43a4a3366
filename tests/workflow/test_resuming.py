"""Runs that are killed, with all their jobs, or that meet another."""

import gzip
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

import runs
from runs import jsonl, run, texts, write

CONFIG = {
    "input": "data",
    "tokenizer": {"train": "bpe", "vocab_size": 450},
    "formats": ["npz", "lmdb"],
    "shard_size": "15KB",
}
WAITING = ".shardsmith/waiting/*"


def prepare(folder):
    write(folder / "data/a.jsonl", jsonl(texts(60, 0)))
    write(folder / "data/b.jsonl.gz", gzip.compress(jsonl(texts(120, 1))))
    runs.configure(folder, CONFIG)


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    prepare(folder)
    return run(folder).jobs, runs.digests(folder / "results")


@contextmanager
def frozen_at(folder, pattern, count=1, arguments=(*runs.SHARDSMITH, "mine.yaml", "-j", "2")):
    """Starts a run, stops all its processes once the output has these files, and kills them on leaving."""
    process = subprocess.Popen(
        arguments, cwd=folder, start_new_session=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while len(list((folder / "results").glob(pattern))) < count:
            assert process.poll() is None, "the run ended first"
            time.sleep(0.002)
        os.killpg(process.pid, signal.SIGSTOP)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        (".shardsmith/cache/split/*.plain", 1),
        (".shardsmith/cache/merge/*", 1),
        (".shardsmith/cache/encode/*.arrow", 1),
        (WAITING, 6),
        ("index.parquet", 1),
    ],
)
def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, uninterrupted, pattern, count):
    prepare(tmp_path)
    with frozen_at(tmp_path, pattern, count):
        pass
    output = tmp_path / "results"
    shards = {path.stat().st_mtime_ns for path in output.glob(WAITING)}
    log = "".join(path.read_text() for path in tmp_path.glob(".snakemake/log/*.log"))
    finished = runs.Run(0, log).jobs

    jobs, digests = uninterrupted
    again = run(tmp_path).jobs
    assert runs.digests(output) == digests
    assert again.keys() <= (jobs - finished).keys()
    if pattern == WAITING:  # Later on, the report and the manifest wait there too.
        assert shards <= {path.stat().st_mtime_ns for path in output.glob("train/*/*")}
    assert not run(tmp_path).jobs


def test_plain_snakemake_resumes_without_unlocking(tmp_path, uninterrupted):
    prepare(tmp_path)
    arguments = [*runs.SNAKEMAKE, "-j", "2", "--configfile", "mine.yaml"]
    with frozen_at(tmp_path, WAITING, arguments=arguments):
        pass
    runs.command(tmp_path, arguments)
    assert runs.digests(tmp_path / "results") == uninterrupted[1]


def test_a_second_run_on_a_live_output_is_refused(tmp_path, uninterrupted):
    prepare(tmp_path)
    prepare(tmp_path / "other")
    with frozen_at(tmp_path, WAITING) as first:
        assert "another run is writing here" in run(tmp_path, ok=False).last_line
        arguments = [*runs.SNAKEMAKE, "-j", "2", "--configfile", "mine.yaml", "--config", "output=../results"]
        assert "another run is writing here" in runs.command(tmp_path / "other", arguments, ok=False).text
        os.killpg(first.pid, signal.SIGCONT)
        assert first.wait() == 0
    assert runs.digests(tmp_path / "results") == uninterrupted[1]


def test_an_input_that_changes_during_the_run_is_an_error(tmp_path):
    prepare(tmp_path)
    with frozen_at(tmp_path, ".shardsmith/cache/merge/*") as process:
        write(tmp_path / "data/a.jsonl", jsonl(texts(60, 5)))
        os.killpg(process.pid, signal.SIGCONT)
        assert process.wait() == 1
    logs = "".join(path.read_text() for path in tmp_path.glob("results/.shardsmith/logs/*"))
    assert "data/a.jsonl: was changed or removed during the run" in logs
    assert not (tmp_path / "results/manifest.json").exists()
