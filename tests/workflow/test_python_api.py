"""`shardsmith.run`, and `python -m shardsmith`."""

import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import runs
import shardsmith
from processes import wait_for
from runs import jsonl, texts, write
from shardsmith import ShardsmithError
from slurm import until

CONFIG = {"input": "a.jsonl", "tokenizer": "none", "formats": ["parquet"]}
# It waits in its job, and not while the run is planned.
WAITING = """
import os, sys, time

def wait(batch):
    if sys.argv[0].endswith("job.py"):
        open(f"{os.getpid()}.waits", "w").close()
        time.sleep(600)
    return batch
"""
CALLER = f"""
import signal, shardsmith
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    shardsmith.run({CONFIG | {"transform": "waiting.py:wait"}!r})
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", jsonl(texts(20)))


def test_a_dict_within_an_event_loop_and_then_a_file_from_a_thread(tmp_path, capsys):
    async def as_in_a_notebook():
        return shardsmith.run({**CONFIG, "limit": np.int64(15), "output": Path("out")}, jobs=2)

    before = dict(os.environ), list(sys.path)
    assert [record["text"] for record in asyncio.run(as_in_a_notebook())] == texts(15)
    assert "Running the config\n" in capsys.readouterr().err

    (tmp_path / "my settings").write_text(
        "{input: a.jsonl, tokenizer: none, formats: [parquet], limit: 15, output: out}"
    )
    data = ThreadPoolExecutor().submit(shardsmith.run, "my settings").result()
    assert len(data) == 15 and "Up to date" in capsys.readouterr().err
    assert (dict(os.environ), sys.path) == before


def test_an_error_is_raised_with_its_message(tmp_path, capsys):
    with pytest.raises(ShardsmithError, match=r"^the config\b.*formts"):
        shardsmith.run({**CONFIG, "formts": ["mds"]})
    write(tmp_path / "a.jsonl", jsonl(texts(5000)) + b"{broken\n")
    with pytest.raises(ShardsmithError, match=r"^a\.jsonl, line 5,?001: .*on_error"):
        shardsmith.run(CONFIG)
    assert "Error" not in capsys.readouterr().err
    for config, jobs, message in [
        ("absent.yaml", None, "absent.yaml: no such file"),
        ({**CONFIG, "transform": len}, None, "put it in a file"),
        (CONFIG, 0, "`jobs` is 0"),
    ]:
        with pytest.raises(ShardsmithError, match=message):
            shardsmith.run(config, jobs)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_jobs_end_when_the_caller_is_interrupted_or_killed(tmp_path, ending):
    write(tmp_path / "waiting.py", WAITING.encode())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CALLER], **pipes) as caller:
        job = wait_for(caller, lambda: list(tmp_path.glob("*.waits")))[0]
        processes = psutil.Process(caller.pid).children(recursive=True)
        try:
            assert int(job.stem) in [process.pid for process in processes]
            caller.send_signal(ending)
            assert caller.stdout.readline() == "interrupted\n" * (ending == signal.SIGINT)
            until(lambda: not any(map(is_alive, processes)), "the run's processes to end", 120)
        finally:
            caller.kill()
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
    assert not (tmp_path / "results/manifest.json").exists()


def is_alive(process):
    """An orphan stays a zombie where no init process collects it."""
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_the_module_runs_without_its_programs_on_the_path_and_imports_nothing_of_the_folder(tmp_path):
    write(tmp_path / "yaml.py", b"raise SystemExit('not the library')")
    runs.configure(tmp_path, CONFIG)
    command = [sys.executable, "-m", "shardsmith", "run", "mine.yaml"]
    runs.command(tmp_path, command, env={**os.environ, "PATH": os.defpath})
    assert [record["text"] for record in shardsmith.open("results")] == texts(20)
