"""The workflow through sbatch, on a real SLURM, and through what clusters do to it."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager, suppress

import pytest
import yaml
from curation_cases import prose

import runs
import shardsmith
import slurm
from layouts.layout_cases import put, wet, wiki, zipped
from runs import jsonl, texts, write
from shardsmith.orchestration.internals.slurm import lost_jobs, pause

SITE = ["--default-resources", f"slurm_partition={slurm.PARTITION}", "slurm_account=corpora"]
SUBMIT_ALL = ["--resources", "controller_jobs=0"]
"""Our jobs are so small that the controller would run them itself."""
PROFILE = ["--profile", str(runs.ROOT / "workflow/profiles/slurm")]

# A submission that a test holds back grows old, and is then seldom asked about. The pause that would have been
# made is noted, with the age of the run.
IMPATIENTLY = """
import asyncio, runpy, sys, time
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
def sleep(self, start=time.monotonic()):
    with open("pauses", "a") as file:
        print(self.next_seconds_between_status_checks, time.monotonic() - start, file=file)
    return asyncio.sleep(0.5)
RemoteExecutor.sleep = sleep
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
PYTHON = [sys.executable, "-P", "-c", IMPATIENTLY]
SHARDSMITH = [*PYTHON, *runs.SHARDSMITH, "mine.yaml", "--profile", "slurm", *SUBMIT_ALL, *SITE]
SNAKEMAKE = [*PYTHON, *runs.SNAKEMAKE, "--configfile", "mine.yaml", *PROFILE, *SUBMIT_ALL, *SITE]

# Bash reads this before a job's command. It holds pack jobs back while the file `gate` exists, and traces all jobs.
BEFORE_A_JOB = """
if [[ $BASH_EXECUTION_STRING == *'"rule":"pack"'* && -e gate ]]; then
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


def rules_of(submitted):
    """The first rule of each submission."""
    return [re.sub(r"^rule_|-.*|_wildcards.*", "", job["comment"]) for job in submitted]


def run_and_cancel_while_packing(folder):
    """Returns the submissions. The one that packs is cancelled once, and made again."""
    (folder / "gate").touch()
    with running(folder, SHARDSMITH) as process:
        until(lambda: held(folder), process, folder)
        subprocess.run(["scancel", held(folder)[0]], check=True)
        until(lambda: submissions(folder, "CANCELLED"), process, folder)
        (folder / "gate").unlink()
        finish(process, folder)
    submitted = submissions(folder)
    assert Counter(job["state"] for job in submitted) == {"CANCELLED": 1, "COMPLETED": len(submitted) - 1}
    return submitted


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
    assert rules_of(submitted) == ["split", "count", "merge", "train", "encode"]
    assert {(job["state"], job["cores"]) for job in submitted} == {("COMPLETED", "1")}
    assert (folder / "trace").read_text().count("+ SHARDSMITH_SCRATCH=/") == jobs_begun(folder) > done.jobs["pack"]

    (folder / "data/0-late.jsonl").unlink()
    assert not runs.command(folder, SHARDSMITH).jobs
    assert not runs.run(folder).jobs


def test_the_curated_mixture_gives_the_local_bytes_though_a_submission_is_cancelled(folder):
    pages = list(map(prose, range(60)))
    spoilt = [pages[20] + "\nRead more of the harbour.", "Home | Log in"]
    files = {
        "web/a.warc.wet.gz": wet(pages + spoilt),
        "wiki/AA/wiki_00": wiki(map(prose, range(1000, 1030))),
        "books.zip": zipped({f"books/{number}.txt": prose(number) for number in range(2000, 2005)}),
        "evals/quiz.jsonl": json.dumps({"question": pages[7].split("\n")[3]}),
    }
    put(files, folder / "data")
    example = yaml.safe_load((runs.ROOT / "examples/curated_mixture.yaml").read_text())
    runs.configure(folder, {**example, "token_budget": "10K"})
    expected = made_locally(folder)
    steps = rules_of(run_and_cancel_while_packing(folder))
    assert runs.digests(folder / "results") == expected
    assert {"near_cluster", "encode", "mix", "pack"} <= set(steps)
    dropped = runs.manifest(folder / "results")["splits"]["train"]["dropped"]
    assert (dropped["near_duplicate"], dropped["contaminated"]) == (1, 1)


def test_chats_with_near_dedup_give_the_local_bytes_and_a_cancelled_job_gets_more(folder):
    answers = [*map(prose, range(20)), prose(3) + " Anything else?"]
    chats = [[{"role": "user", "content": "Tell me."}, {"role": "assistant", "content": text}] for text in answers]
    write(folder / "chats.jsonl", "".join(json.dumps({"messages": chat}) + "\n" for chat in chats).encode())
    config = {"input": "chats.jsonl", "chat": True, "tokenizer": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    runs.configure(folder, {**config, "dedup": "near", "formats": ["parquet"]})
    expected = made_locally(folder)
    *_, first, second = run_and_cancel_while_packing(folder)
    assert runs.digests(folder / "results") == expected
    assert len(shardsmith.open(folder / "results")) == 20

    assert (first["state"], second["state"]) == ("CANCELLED", "COMPLETED")
    assert int(second["memory"].removesuffix("M")) == 2 * int(first["memory"].removesuffix("M"))
    assert int(second["limit"].split(":")[0]) == 2 * int(first["limit"].split(":")[0])


# Each job that the controller starts notes how many of them are running.
COUNT_LOCAL_JOBS = """
if [[ ! $SLURM_JOB_ID && $BASH_EXECUTION_STRING =~ '"rule":"'(encode|pack) ]]; then
    touch "running-$$"
    trap 'rm "running-$$"' EXIT
    ls running-* | wc -l >> at-once
fi
"""


def test_trivial_jobs_run_beside_the_controller_two_at_a_time_but_not_a_transform(folder, model):
    """With the profile as it is."""
    prepare(folder, model)
    write(folder / "same.py", b"def same(batch):\n    return batch\n")
    write(folder.parent / "before-a-job", COUNT_LOCAL_JOBS.encode())
    options = "--config", "transform=same.py:same", "--profile", "slurm", *SITE
    with running(folder, [*runs.SHARDSMITH, "mine.yaml", *options]) as process:
        done = finish(process, folder)
    assert rules_of(submissions(folder)) == ["transform"]
    assert runs.ids(folder / "results") == runs.library_ids(model, [*texts(60, 0), *texts(60, 1), *texts(60, 2)])
    counts = list(map(int, (folder / "at-once").read_text().split()))
    assert len(counts) == done.jobs["encode"] + done.jobs["pack"] >= 6 and max(counts) <= 2


def test_slurm_is_asked_often_about_young_submissions_and_seldom_about_old_ones():
    assert [pause(age, 2) for age in (0, 8, 60, 240, 86_400)] == [2, 2, 15, 60, 60]
    assert pause(86_400, 120) == 120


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
    # The plugin alone would add ten seconds whenever no job has ended.
    pauses = [tuple(map(float, line.split())) for line in (folder / "pauses").read_text().splitlines()]
    assert len(pauses) > 2 and all(seconds <= pause(age, 2) for seconds, age in pauses)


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
    with running(folder, [*PYTHON, runs.SNAKEMAKE[0], *PROFILE, "--cores", "2", *SUBMIT_ALL, *SITE]) as process:
        finish(process, folder)
    expected = runs.library_ids(model, [text for number in range(3) for text in texts(60, number)])
    assert runs.ids(folder / "plain $data") == expected
    assert sorted(runs.ids(folder / "mixed")) == sorted(expected)
    _, *ours, theirs = submissions(folder)
    assert [(job["state"], job["cores"]) for job in ours] == [("COMPLETED", "2")] * 3
    assert (folder / "both").read_text().split() == [slurm.PARTITION, theirs["id"]]
