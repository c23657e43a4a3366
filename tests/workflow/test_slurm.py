"""The workflow through sbatch, on a real SLURM, and through what clusters do to it."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager, suppress

import pytest

import runs
import slurm
from runs import jsonl, texts, write
from shardsmith.orchestration.internals.slurm import lost_jobs

SITE = ["--default-resources", f"slurm_partition={slurm.PARTITION}", "slurm_account=corpora"]
PROFILE = ["--profile", str(runs.ROOT / "workflow/profiles/slurm")]

# Whatever its options say, the plugin waits ten seconds longer each time that it finds no job finished.
IMPATIENTLY = """
import asyncio, runpy, sys
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
RemoteExecutor.sleep = lambda self: asyncio.sleep(0.5)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
PYTHON = [sys.executable, "-P", "-c", IMPATIENTLY]
SHARDSMITH = [*PYTHON, *runs.SHARDSMITH, "mine.yaml", "--profile", "slurm", *SITE]
SNAKEMAKE = [*PYTHON, *runs.SNAKEMAKE, "--configfile", "mine.yaml", *PROFILE, *SITE]

# Bash reads this before a job's command. It holds pack jobs back while the file `gate` exists, and traces all jobs.
BEFORE_A_JOB = """
if [[ $BASH_EXECUTION_STRING == *'"step":"pack"'* && -e gate ]]; then
    touch "held-$SLURM_JOB_ID"
    while [[ -e gate ]]; do sleep 0.1; done
fi
if [[ $SLURM_JOB_ID ]]; then
    exec {BASH_XTRACEFD}>> trace
    set -x
fi
"""


@pytest.fixture(scope="module")
def cluster():
    with slurm.cluster():
        yield


@pytest.fixture
def folder(tmp_path, cluster, monkeypatch):
    (tmp_path / "before-a-job").write_text(BEFORE_A_JOB)
    monkeypatch.setenv("BASH_ENV", str(tmp_path / "before-a-job"))
    (tmp_path / "my run").mkdir()
    return tmp_path / "my run"


def prepare(folder, model, parts=3):
    for number in range(parts):
        write(folder / f"data/{number}.jsonl", jsonl(texts(60, number)))
    runs.configure(folder, {"input": "data", "tokenizer": model, "formats": ["lmdb"], "shard_size": "12KB"})


def made_locally(folder):
    """In the same place, since the manifest names it. The cluster then starts from nothing."""
    runs.run(folder)
    digests = runs.digests(folder / "results")
    for name in "results", ".snakemake":
        (folder / name).rename(folder / f"{name}-local")
    return digests


def submissions(folder, states="all"):
    return [job for job in slurm.jobs(states) if job["folder"] == str(folder)]


def jobs_begun(folder):
    return (folder / "trace").read_text().count("job.py")


@contextmanager
def running(folder, arguments, log="log"):
    with (folder / log).open("wb") as file:
        process = subprocess.Popen(arguments, cwd=folder, stdout=file, stderr=file, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def until(condition, process, folder, log="log"):
    slurm.until(lambda: condition() or process.poll() is not None, "the run to get there")
    assert process.poll() is None, (folder / log).read_text()


def finish(process, folder, log="log", status=0):
    ended, text = process.wait(600), (folder / log).read_text()
    assert ended == status and "Traceback" not in text, text
    return runs.Run(ended, text)


def held(folder):
    return [path.name.removeprefix("held-") for path in folder.glob("held-*")]


def test_a_run_gives_the_local_bytes_in_few_submissions(folder):
    write(folder / "data/a.jsonl", jsonl(texts(60, 0)))
    write(folder / "data/b.jsonl.gz", gzip.compress(jsonl(texts(120, 1))))
    config = {"input": "data", "tokenizer": {"train": "bpe", "vocab_size": 450}, "formats": ["npz", "lmdb"]}
    runs.configure(folder, {**config, "shard_size": "15KB"})
    expected = made_locally(folder)

    with running(folder, SHARDSMITH) as process:
        until(lambda: submissions(folder), process, folder)
        write(folder / "data/0-late.jsonl", jsonl(texts(60, 2)))  # a job that planned again would have other ids
        done = finish(process, folder)
    assert runs.digests(folder / "results") == expected
    assert done.jobs["encode"] >= 3 and done.jobs["pack"] == 2 * done.jobs["encode"]

    submitted = submissions(folder)
    steps = [job["comment"].removeprefix("rule_").replace("-", "_").split("_")[0] for job in submitted]
    assert steps == ["split", "count", "merge", "train", "encode"]
    assert {(job["state"], job["cores"]) for job in submitted} == {("COMPLETED", "1")}
    assert (folder / "trace").read_text().count("+ SHARDSMITH_SCRATCH=/") == done.jobs["pack"]

    (folder / "data/0-late.jsonl").unlink()
    assert not runs.command(folder, SHARDSMITH).jobs
    assert not runs.run(folder).jobs


def test_a_cancelled_job_is_submitted_again_with_more(folder, model):
    prepare(folder, model)
    expected = made_locally(folder)
    (folder / "gate").touch()
    with running(folder, SHARDSMITH) as process:
        until(lambda: held(folder), process, folder)
        subprocess.run(["scancel", *held(folder)], check=True)
        until(lambda: submissions(folder, "CANCELLED"), process, folder)
        (folder / "gate").unlink()
        finish(process, folder)
    assert runs.digests(folder / "results") == expected

    first, second = submissions(folder)
    assert (first["state"], second["state"]) == ("CANCELLED", "COMPLETED")
    assert int(second["memory"].removesuffix("M")) == 2 * int(first["memory"].removesuffix("M"))
    assert int(second["limit"].split(":")[0]) == 2 * int(first["limit"].split(":")[0])


UNRELIABLE_SQUEUE = """#!/bin/sh
if [ -e outage ]; then echo >> unanswered; exit 1; fi
exec {squeue} "$@"
"""


def test_a_preempted_job_is_submitted_again_also_after_slurm_did_not_answer(folder, model, monkeypatch):
    prepare(folder, model, parts=1)
    write(folder / "bin/squeue", UNRELIABLE_SQUEUE.format(squeue=shutil.which("squeue")).encode())
    (folder / "bin/squeue").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    (folder / "unanswered").touch()
    (folder / "gate").touch()
    with running(folder, SHARDSMITH) as process:
        until(lambda: held(folder), process, folder)
        (folder / "outage").touch()
        until(lambda: (folder / "unanswered").stat().st_size > 10, process, folder)  # the plugin asks five times
        (folder / "outage").unlink()
        slurm.preempt_all()
        (folder / "gate").unlink()
        done = finish(process, folder)
    assert [job["state"] for job in submissions(folder)] == ["PREEMPTED", "COMPLETED"]
    assert runs.ids(folder / "results") == runs.library_ids(model, texts(60))
    assert "tried again" in done.text and "leave it to SLURM" not in done.text


def test_a_job_is_lost_only_if_it_has_ended_and_is_not_queued_again(folder):
    """The states are as `sacct` gives them, which shows a requeued job's earlier end for a while."""
    options = f"--partition={slurm.REQUEUING}", f"--chdir={folder}", "--requeue", "--parsable"
    requeued = slurm.ask("sbatch", *options, "--wrap=sleep 600")
    slurm.until(lambda: submissions(folder, "RUNNING"), "the job to start")
    slurm.preempt_all()
    slurm.until(lambda: submissions(folder, "PENDING"), "the job to be requeued")
    failed = {"9001": "PREEMPTED", "9002": "CANCELLED by 1000", "9003": "NODE_FAIL"}
    states = {**failed, requeued: "PREEMPTED", "9004": "RUNNING"}
    assert lost_jobs([*states, "9005"], states, lists_all=False) == failed
    assert lost_jobs(["9004", "9005", requeued], {"9004": "RUNNING"}, lists_all=True) == {"9005": "no longer known"}
    subprocess.run(["scancel", requeued], check=True)


def test_a_killed_controller_is_started_again_while_its_jobs_run(folder, model, monkeypatch):
    prepare(folder, model)
    expected = made_locally(folder)
    monkeypatch.setenv("SHARDSMITH_GROUP_MINUTES", "2")  # a submission for each part, and the node takes two
    (folder / "gate").touch()
    with running(folder, SNAKEMAKE) as process:
        until(lambda: len(held(folder)) == 2 and submissions(folder, "PENDING"), process, folder)
    [queued] = submissions(folder, "PENDING")
    subprocess.run(["scontrol", "hold", queued["id"]], check=True)

    with running(folder, SNAKEMAKE, "second") as process:
        until(lambda: "Waiting for the cluster jobs" in (folder / "second").read_text(), process, folder, "second")
        assert len(submissions(folder, "RUNNING")) == 2
        (folder / "gate").unlink()
        done = finish(process, folder, "second")
    assert runs.digests(folder / "results") == expected
    assert done.jobs == Counter(encode=1, pack=1, index=1)

    # The last job of the first run gets its turn only now.
    files = {path: path.stat().st_mtime_ns for path in (folder / "results").rglob("*")}
    subprocess.run(["scontrol", "release", queued["id"]], check=True)
    slurm.until(lambda: submissions(folder, "FAILED"), "the queued job")
    assert [job["id"] for job in submissions(folder, "FAILED")] == [queued["id"]]
    assert {path: path.stat().st_mtime_ns for path in (folder / "results").rglob("*")} == files
    assert jobs_begun(folder) == 6


def test_bad_input_is_read_once_and_named_last(folder, model):
    prepare(folder, model, parts=0)
    write(folder / "data/bad.jsonl", jsonl(texts(3)) + b'{"text": oops}\n')
    with running(folder, [*SHARDSMITH, "--retries", "1"]) as process:
        done = finish(process, folder, status=1)
    assert "bad.jsonl, line 4" in done.last_line
    assert [job["state"] for job in submissions(folder)] == ["FAILED", "FAILED"]
    assert jobs_begun(folder) == 1
    assert not (folder / "results/manifest.json").exists()


def test_jobs_read_from_s3_and_write_there(folder, model, s3):
    url, documents = s3.url(), texts(120)
    s3.put(f"{url}/in/a.jsonl", jsonl(documents))
    runs.configure(folder, {"input": f"{url}/in", "tokenizer": model, "shard_size": "12KB", "output": f"{url}/out"})
    with running(folder, SHARDSMITH) as process:
        finish(process, folder)
    assert runs.ids(f"{url}/out") == runs.library_ids(model, documents)
    assert [job["state"] for job in submissions(folder)] == ["COMPLETED"]


TWO_MODULES = """
rule all:
    input: "both"

rule fetch:
    output: directory("data")
    shell: "cp -r elsewhere {{output}}"

module plain:
    snakefile: {snakefile!r}
    config: {{**{config!r}, "output": "plain $data"}}

use rule * from plain as plain_*

module mixed:
    snakefile: {snakefile!r}
    config: {{**{config!r}, "output": "mixed", "shuffle": True}}

use rule * from mixed as mixed_*

rule both:
    input: rules.plain_all.input, rules.mixed_all.input
    output: "both"
    shell: "echo $SLURM_JOB_PARTITION $SLURM_JOB_ID > both"
"""


def test_a_workflow_that_makes_our_input_and_uses_ours_twice(folder, model):
    prepare(folder, model)
    (folder / "data").rename(folder / "elsewhere")
    config = {"input": "data", "tokenizer": model, "shard_size": "12KB"}
    (folder / "Snakefile").write_text(
        TWO_MODULES.format(snakefile=str(runs.ROOT / "workflow/Snakefile"), config=config)
    )
    with running(folder, [*PYTHON, runs.SNAKEMAKE[0], *PROFILE, "--cores", "2", *SITE]) as process:
        finish(process, folder)
    expected = runs.library_ids(model, [text for number in range(3) for text in texts(60, number)])
    assert runs.ids(folder / "plain $data") == expected
    assert sorted(runs.ids(folder / "mixed")) == sorted(expected)
    _, *ours, theirs = submissions(folder)
    assert [(job["state"], job["cores"]) for job in ours] == [("COMPLETED", "2")] * 3
    assert (folder / "both").read_text().split() == [slurm.PARTITION, theirs["id"]]
