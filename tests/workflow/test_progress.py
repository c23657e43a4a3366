"""What `shardsmith run` shows: on a terminal, in a log, after a failure and in a dry run."""

import fcntl
import gzip
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress

import psutil
import pyte
import pytest

import runs
import slurm
from processes import below, started, wait_for
from runs import jsonl, run, texts, write
from shardsmith.cli.terminal.lines import Lines
from shardsmith.cli.terminal.progress import Progress
from shardsmith.orchestration.display import JobStatus

COMMAND = [*runs.SHARDSMITH, "mine.yaml", "-j", "2"]


def on_terminal(folder, *arguments):
    """The lines that are on the screen afterwards, and all that was sent to it."""
    screen, sent = pyte.Screen(200, 50), b""
    near, far = pty.openpty()
    fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", screen.lines, screen.columns, 0, 0))
    environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
    with subprocess.Popen(
        [*COMMAND, *arguments], cwd=folder, stdin=far, stdout=far, stderr=far, env=environment | {"TERM": "xterm"}
    ):
        os.close(far)
        with suppress(OSError):  # how a terminal says that its program has ended
            while chunk := os.read(near, 1 << 16):
                sent += chunk
    os.close(near)
    pyte.ByteStream(screen).feed(sent)
    assert not screen.cursor.hidden
    return [line.rstrip() for line in screen.display if line.strip()], sent


@contextmanager
def with_a_job(folder, *arguments):
    """A run, and the first of its jobs, which is stopped. The job cannot slip by, since it waits for the server."""
    with started(folder, *arguments, cores=2) as process:
        server = wait_for(process, lambda: below(process, "forkserver.server"))
        server.suspend()
        job = wait_for(process, lambda: below(process, "job.py"))
        job.suspend()
        server.resume()
        yield process, job


@pytest.fixture
def small(tmp_path, model):
    write(tmp_path / "a.jsonl", jsonl(texts(50)))
    runs.configure(tmp_path, {"input": "a.jsonl", "tokenizer": model})
    return tmp_path


def test_a_terminal_gets_a_bar_per_rule_and_a_summary(tmp_path, model):
    write(tmp_path / "data/a.jsonl.gz", gzip.compress(jsonl([*texts(120), " "])))
    write(tmp_path / "data/val.jsonl", jsonl(texts(9, 1)))
    runs.configure(tmp_path, {"input": "data", "tokenizer": model, "shard_size": "15KB"})
    lines, _ = on_terminal(tmp_path)
    assert lines[1].startswith("Split train: 1 file") and lines[2].startswith("Split validation: 1 file")
    bars = [match.groups() for line in lines if (match := re.fullmatch(r"(\w+) +━+ +(\d/\d) +(.*?) *took .*", line))]
    assert [bar[:2] for bar in bars] == [("split", "1/1"), ("encode", "3/3"), ("pack", "3/3"), ("index", "1/1")]
    assert all(speed.endswith("MB/s") for *_, speed in bars[:3])
    tokens = sum(map(len, runs.library_ids(model, texts(120))))
    assert f"train: 120 documents, {tokens:,} tokens; dropped 1 empty" in lines
    assert not any("jobid" in line for line in lines) and len(lines) < 18
    code = lines[-1].removeprefix("Open it in Python: ")
    assert runs.command(tmp_path, [sys.executable, "-c", f"{code}; print(len(data))"]).last_line == "120"

    again = run(tmp_path)
    assert "Split validation: 1 file" in again.text and "Up to date: reused all 8 jobs" in again.text
    assert f"{tokens:,} tokens" in again.text and again.last_line == lines[-1]


def test_a_log_gets_plain_lines_and_hears_what_was_reused(tmp_path, model):
    config = {"input": ["a.jsonl"], "tokenizer": model, "sequence_length": 64}
    write(tmp_path / "a.jsonl", jsonl(texts(50)))
    write(tmp_path / "b.jsonl", jsonl(texts(50, 1)))
    run(tmp_path, config)
    done = run(tmp_path, {**config, "input": ["a.jsonl", "b.jsonl"]})
    assert re.search(r"^\[\d+ s\] encode: 1 of 1 job, [\d.]+ MB/s, took", done.text, re.MULTILINE)
    assert "ran 3 jobs, and reused 1 of 2 encode, 1 of 2 pack." in done.text
    assert re.search(r"train: 100 documents in \d+ records", done.text)
    assert "\x1b" not in done.text and "jobid" not in done.text and "rule encode:" in done.log


def test_periodic_lines_tell_the_speed_and_the_time_left(capsys):
    progress, lines = Progress(), Lines(now=0)
    progress.expect(JobStatus(number, "encode", 100_000_000, False, False, "") for number in range(10))
    for second in range(200):
        if second % 20 == 0:
            progress.start(second // 20, second)
            progress.finish(second // 20 - 1, second)
        lines.show(progress.with_work(), second)
    assert capsys.readouterr().err.splitlines() == [
        "[5 s] encode: 0 of 10 jobs, running for 5 s",
        "[15 s] encode: 0 of 10 jobs, running for 15 s",
        "[35 s] encode: 1 of 10 jobs, 5.0 MB/s, 2 min 45 s left",
        "[1 min 15 s] encode: 3 of 10 jobs, 5.0 MB/s, 2 min 05 s left",
        "[2 min 15 s] encode: 6 of 10 jobs, 5.0 MB/s, 1 min 05 s left",
        "[3 min 15 s] encode: 9 of 10 jobs, 5.0 MB/s, 5 s left",
    ]


def test_a_long_job_shows_its_finished_tasks(tmp_path):
    progress, results = Progress(), [tmp_path / str(task) for task in range(4)]
    progress.expect([JobStatus(0, "encode", 400_000_000, False, False, "", lambda: results)])
    progress.start(0, 0)
    (rule,) = progress.with_work()
    results[0].touch()
    for second in 10, 12:
        progress.count_tasks(second)
    assert (rule.done, rule.share, rule.speed(), rule.timing(12)) == (0, 0.25, "10.0 MB/s", "28 s left")
    progress.finish(0, 40)
    progress.count_tasks(41)
    assert (rule.done, rule.share, rule.timing(41)) == (1, 1, "took 40.0 s")


def test_bad_input_is_told_once_and_last_and_its_name_stays_text(tmp_path, model):
    write(tmp_path / "data/[red]\x1b[2J.jsonl", jsonl(texts(5)) + b"{\n")
    runs.configure(tmp_path, {"input": "data", "tokenizer": model})
    lines, sent = on_terminal(tmp_path, "--retries", "1")
    assert lines[-1].startswith(r"Error: data/[red]\x1b[2J.jsonl, line 6: ")
    assert sent.count(b"line 6") == 1 and b"\x1b[2J" not in sent and b"tried again" in sent


@pytest.mark.parametrize(("number", "cause"), [(signal.SIGKILL, "lack of memory"), (signal.SIGTERM, "signal 15")])
def test_a_killed_job_is_the_cause(small, number, cause):
    with with_a_job(small) as (process, job):
        job.send_signal(number)
        with suppress(psutil.NoSuchProcess):
            job.resume()
        done = runs.Run(process.wait(), process.stdout.read())
    assert done.status == 1 and done.text.count("Error") == 1
    assert done.last_line.startswith("Error: a job of the rule encode was") and cause in done.last_line


def test_a_failure_that_a_retry_gets_over_is_no_error(small):
    with with_a_job(small, "--retries", "1") as (process, job):
        job.kill()
        done = runs.Run(process.wait(), process.stdout.read())
    assert done.status == 0 and "Error" not in done.text and "ran 3 jobs, 1 of them more than once" in done.text


def test_ctrl_c_says_how_to_go_on(small):
    with with_a_job(small) as (process, _):
        os.killpg(process.pid, signal.SIGINT)
        os.killpg(process.pid, signal.SIGCONT)
        done = runs.Run(process.wait(), process.stdout.read())
    assert done.status == 1 and done.last_line.startswith("Stopped. Run the same command")
    assert "Traceback" not in done.text and "Error" not in done.text


def test_an_error_of_snakemake_comes_last(small):
    done = run(small, None, "--forcerun", "tokeniser", ok=False)
    assert "No rule to produce tokeniser" in done.last_line and done.text.count("No rule") == 1


def test_a_job_that_crashes_is_quoted(small):
    write(small / "broken/sentencepiece.py", b"raise SystemExit('libfoo.so is missing')")
    done = run(small, ok=False, env=os.environ | {"PYTHONPATH": str(small / "broken")})
    assert done.text.count("libfoo.so is missing") == 1 and "encode ended with status 1" in done.last_line


def test_a_refused_group_of_jobs_gives_the_reason_of_sbatch(small):
    options = "--profile=slurm", "--retries", "0", "--slurm-no-account", "--slurm-status-command", "squeue"
    options += "--seconds-between-status-checks", "1", "--resources", "controller_jobs=0"
    with slurm.cluster():
        done = run(small, None, *options, "--default-resources", "slurm_partition=nope", ok=False)
    assert "Error in group" in done.log and "invalid partition specified: nope" in done.last_line


@pytest.mark.parametrize(
    ("option", "sign"), [("--list-rules", "Tokenize some parts"), ("--dag", "digraph"), ("-p", "rule encode:")]
)
def test_options_for_snakemakes_own_output_give_it(small, option, sign):
    done = run(small, None, option)
    assert sign in done.text and ("shardsmith.open" in done.last_line) == (option == "-p")


def _bytes(figure):
    number, unit = figure.split()
    return float(number) * 1000 ** ["B", "kB", "MB"].index(unit)


def test_a_dry_run_foretells_the_shards_and_their_size(tmp_path, model):
    padded = jsonl(texts(2400)).replace(b'{"text"', b'{"url": "' + b"x" * 300 + b'", "text"')
    write(tmp_path / "data/a.jsonl", padded)
    write(tmp_path / "data/b.jsonl.gz", gzip.compress(padded))
    config = {"input": "data", "tokenizer": model, "shard_size": "700KB", "formats": ["npz", "mds"]}
    dry, output = run(tmp_path, config, "-n").text, tmp_path / "results"
    assert "Reads data for train: data/a.jsonl and 1 more" in dry and "4 npz shards, 4 mds shards to results" in dry
    assert "Done already: nothing" in dry and "jobid" not in dry and not output.exists()

    run(tmp_path)
    assert len(list(output.glob("train/npz/*.npz"))) == len(list(output.glob("train/mds/*.mds"))) == 4
    foretold = re.search(r"about (.+?) for the data set .* and (.+?) for the cache", dry).groups()
    # The cache shares the npz shards, so they take no disk there.
    for figure, files in zip(foretold, ["train/*/*", ".shardsmith/cache/encode/*.arrow"], strict=True):
        assert _bytes(figure) == pytest.approx(sum(file.stat().st_size for file in output.glob(files)), rel=0.2)

    before = {path: path.stat().st_mtime_ns for path in output.rglob("*")}
    runs.configure(tmp_path, {**config, "formats": ["npz", "mds", "lmdb"]})
    plain = runs.command(tmp_path, [*runs.SNAKEMAKE, "-n", "--configfile", "mine.yaml"]).text
    assert "2 of 2 encode, 4 of 5 pack" in plain and "Jobs to run: 1 pack, 1 index." in plain
    assert {path: path.stat().st_mtime_ns for path in output.rglob("*")} == before
