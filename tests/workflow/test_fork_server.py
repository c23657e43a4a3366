"""`shardsmith run` forks its local jobs from one server, which must change nothing but their speed."""

import os
import shutil
import signal

import psutil
import pytest

import runs
from processes import below, started, wait_for
from runs import jsonl, texts, write

DOCUMENTS = texts(3000)


@pytest.fixture
def folder(tmp_path, model):
    write(tmp_path / "a.jsonl", jsonl(DOCUMENTS))
    shutil.copy(model, tmp_path / "own.model")
    runs.configure(tmp_path, {"input": "a.jsonl", "tokenizer": "own.model"})
    return tmp_path


def server_of(run):
    return wait_for(run, lambda: below(run, "forkserver.server"))


def stopped_fork(run):
    """The first job's fork, once it has taken over the job's output."""
    server = server_of(run)
    fork = wait_for(run, server.children)[0]
    wait_for(run, lambda: os.readlink(f"/proc/{fork.pid}/fd/2") != os.devnull)
    fork.suspend()
    return server, fork


def ended(run):
    text = run.communicate(timeout=120)[0]
    assert "Traceback" not in text
    return runs.Run(run.returncode, text)


def have_ended(*processes):
    """An orphan stays a zombie where no init process collects it."""
    _, left = psutil.wait_procs(processes, timeout=5)
    return all(process.status() == psutil.STATUS_ZOMBIE for process in left)


def test_forked_jobs_write_the_bytes_of_plain_ones_and_leave_no_process(folder):
    with started(folder) as run:
        server, fork = stopped_fork(run)
        fork.resume()
        assert ended(run).status == 0 and have_ended(server, fork)
    runs.command(folder, [*runs.SNAKEMAKE, "-j", "1", "--configfile", "mine.yaml", "--config", "output=plain"])
    forked, plain = (runs.digests(folder / name) for name in ("results", "plain"))
    assert forked == plain and any(name.endswith(".npz") for name in plain)


def test_a_killed_fork_is_reported_as_a_killed_job(folder):
    with started(folder) as run:
        stopped_fork(run)[1].kill()
        done = ended(run)
    assert done.status == 1 and "rule encode was" in done.last_line and "lack of memory" in done.last_line


def test_a_killed_job_takes_its_fork_along(folder):
    with started(folder) as run:
        _, fork = stopped_fork(run)
        job = wait_for(run, lambda: below(run, "job.py"))
        psutil.Process(run.pid).suspend()  # The run would end the server, and so hide who ended the fork.
        job.kill()
        assert have_ended(fork)


def test_ctrl_c_ends_the_fork_and_the_server(folder):
    with started(folder) as run:
        server, fork = stopped_fork(run)
        os.killpg(run.pid, signal.SIGINT)
        fork.resume()
        done = ended(run)
        assert have_ended(server, fork)
    assert done.status == 1 and done.last_line.startswith("Stopped.") and "Error" not in done.text


def test_the_server_of_a_killed_run_ends(folder):
    with started(folder) as run:
        server, fork = stopped_fork(run)
        run.kill()
        fork.resume()
        assert have_ended(fork, server)


def test_without_their_server_the_jobs_do_their_own_work(folder, model):
    with started(folder) as run:
        server_of(run).kill()
        assert ended(run).status == 0
    assert runs.ids(folder / "results") == runs.library_ids(model, DOCUMENTS)


def test_a_server_that_is_killed_during_a_job_is_named(folder, model):
    with started(folder) as run:
        server, fork = stopped_fork(run)
        server.kill()
        fork.resume()
        done = ended(run)
    assert done.status == 1 and "from which this job was forked" in done.text
    runs.run(folder)
    assert runs.ids(folder / "results") == runs.library_ids(model, DOCUMENTS)


def test_a_tokenizer_that_is_replaced_after_the_server_has_loaded_it(folder, lossy_model):
    with started(folder) as run:
        server = server_of(run)
        psutil.Process(run.pid).suspend()
        wait_for(run, lambda: any("sentencepiece" in region.path for region in server.memory_maps()))
        wait_for(run, lambda: server.cpu_percent(0.3) == 0)
        shutil.copy(lossy_model, folder / "own.model")
        psutil.Process(run.pid).resume()
        assert ended(run).status == 0
    assert runs.ids(folder / "results") == runs.library_ids(lossy_model, DOCUMENTS)
