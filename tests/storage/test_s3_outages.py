"""How long we wait for a server, what we say meanwhile, and how a job ends when the server stays away."""

import json
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from storage_cases import CONFIG, contents, objects

import runs
import servers
import shardsmith
from servers import Refusal
from shardsmith import ShardsmithError, job
from shardsmith.core.errors import REFUSED, TransientError
from shardsmith.storage import outages
from shardsmith.storage import s3 as client

READY = "s3://bucket/ready"
WAITING = "Waiting: the server 127.0.0.1"


@pytest.fixture
def hurried(monkeypatch):
    for name, seconds in {"FIRST_PAUSE": 0.001, "LONGEST_PAUSE": 0.02, "QUIET": 0, "FIRST_CONTACT": 0.1}.items():
        monkeypatch.setattr(outages, name, seconds)


def failing(reply, times=10**9):
    """A rule by which each distinct request first fails so many times."""
    failures = {}

    def rule(request):
        key = request.command, request.path
        failures[key] = failures.get(key, 0) + 1
        return reply if failures[key] <= times else request.forward()

    return rule


@pytest.mark.parametrize(
    "reply",
    [Refusal(503, "SlowDown").reply, Refusal(429, "TooMany").reply, (502, {}, b"<!DOCTYPE html><p>Bad gateway")],
    ids=["slow down", "too many", "a proxy's page"],
)
def test_every_kind_of_request_is_tried_until_it_passes(s3, gateway, hurried, tmp_path, monkeypatch, capsys, reply):
    url, gateway.rule = s3.url(), failing(reply, 9)
    (tmp_path / "file").write_bytes(b"content")
    client.upload(tmp_path / "file", f"{url}/whole", "sum")
    monkeypatch.setattr(client, "ONE_REQUEST", 1)
    client.upload(tmp_path / "file", f"{url}/parts", "sum")
    assert [client.read(found.url) for found in client.listing(f"{url}/")] == [b"content"] * 2
    client.delete(f"{url}/whole")
    assert s3.objects(url) == {"parts": b"content"}
    assert capsys.readouterr().err.count(WAITING) == 1


def test_aws_max_attempts_limits_the_tries(gateway, hurried, monkeypatch):
    gateway.rule = failing(Refusal(503, "SlowDown").reply)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "3")
    with pytest.raises(TransientError, match="answers 'SlowDown'"):
        list(client.listing(READY))
    assert len(gateway.requests) == 3


def test_the_patience_can_be_set(gateway, hurried, monkeypatch):
    gateway.rule, start = failing(Refusal(500, "InternalError").reply), time.monotonic()
    monkeypatch.setenv("SHARDSMITH_PATIENCE", "0.5")
    with pytest.raises(TransientError, match="Run again when it is back"):
        client.stat(READY)
    assert 0.5 <= time.monotonic() - start < 30
    for wrong in "5m", "-1", "nan":
        monkeypatch.setenv("SHARDSMITH_PATIENCE", wrong)
        with pytest.raises(ShardsmithError, match="Set it to the seconds"):
            client.stat(READY)


def test_only_an_endpoint_that_has_answered_before_is_waited_for_long(s3, relay, hurried, monkeypatch):
    def be_down_for(seconds):
        end = time.monotonic() + seconds
        relay.watch = lambda *_: time.monotonic() < end

    be_down_for(60)
    with pytest.raises(ShardsmithError, match=r"does not answer, or broke off\. Check AWS_ENDPOINT_URL"):
        client.read(READY)
    be_down_for(0)
    client.read(READY)
    be_down_for(0.5)
    assert client.read(READY) == b"ready"

    with shardsmith.Writer(url := f"{s3.url()}/set", "parquet") as writer:
        writer.write({"text": ["one"]})
    pickled = pickle.dumps(shardsmith.open(url))
    outages._answered.clear()  # as in a DataLoader's spawned worker
    be_down_for(0.5)
    assert pickle.loads(pickled)[0] == {"text": "one"}


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_wrong_endpoint_fails_soon(s3, hurried, monkeypatch, scheme):
    """Nothing listens at the one, and the other does not speak TLS."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1] if scheme == "http" else s3.port
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"{scheme}://127.0.0.1:{port}")
        start = time.monotonic()
        with pytest.raises(ShardsmithError, match="Check AWS_ENDPOINT_URL"):
            shardsmith.open(s3.url())
    assert time.monotonic() - start < 30


def test_ctrl_c_does_not_wait_for_threads_that_wait(gateway):
    gateway.rule = failing(Refusal(503, "SlowDown").reply)
    script = f"""
import signal
from concurrent.futures import ThreadPoolExecutor
from shardsmith.storage import s3
signal.signal(signal.SIGINT, signal.default_int_handler)
ThreadPoolExecutor().submit(s3.read, {READY!r}).result()
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline().startswith(WAITING)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()


@pytest.mark.parametrize(("status", "code", "is_final"), [(503, "SlowDown", False), (403, "AccessDenied", True)])
def test_a_job_is_tried_again_after_an_outage_but_not_after_a_refusal(
    s3, gateway, tmp_path, monkeypatch, status, code, is_final
):
    url = s3.url()
    s3.put(f"{url}/a.jsonl", runs.jsonl(["text"]))
    runs.configure(tmp_path, {"input": url, "tokenizer": "none", "formats": ["mds"]})
    monkeypatch.chdir(tmp_path)
    jobs = runs.plan(tmp_path).jobs
    (message,) = (message for message in map(jobs.message, jobs.by_id) if json.loads(message)["rule"] == "pack")
    gateway.rule = failing(Refusal(status, code).reply)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    done = runs.command(tmp_path, [sys.executable, "-P", job.__file__], ok=False, input=message)
    assert f"Error: {url}/a.jsonl" in done.text and (done.status == REFUSED) == is_final


def test_runs_and_a_reader_survive_an_outage_of_two_minutes(tmp_path, finished, unknown_servers, monkeypatch):
    """With default settings, and a server of its own that is killed while each of them is at another point."""
    runs.require(shutil.which("weed"), "SeaweedFS (weed)")
    (tmp_path / "server").mkdir()
    server, expected = servers.S3Server(tmp_path / "server"), contents(finished / "results")
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    outputs = {name: server.url() for name in ("planning", "reading", "uploading", "publishing")}
    # A source's name is part of its shards' names.
    source, published, is_down = f"{server.url()}/data", server.url(), threading.Event()
    points = {
        "reading": lambda request, passed: (
            ".jsonl" in request and any(tmp_path.glob("reading/.shardsmith/s3/*/*/lock"))
        ),
        "uploading": lambda request, passed: request.startswith("PUT") and "/b-" in request and passed > 8000,
        "publishing": lambda request, passed: request.startswith("PUT") and request.endswith("/manifest.json"),
    }
    reached = {name: threading.Event() for name in points}

    def holding(name):
        def watch(request, is_answer, passed):
            if is_down.is_set() or is_answer or not points[name](request, passed):
                return False
            reached[name].set()
            return is_down.wait()

        return watch

    def run(name, endpoint, **variables):
        (tmp_path / name).mkdir()
        for needed in "sp.model", "data":
            (tmp_path / name / needed).symlink_to(finished / needed)
        config = {**CONFIG, "tokenizer": "sp.model", "output": outputs[name]}
        config["input"] = source if name in ("planning", "reading") else "data"
        return runs.run(tmp_path / name, config, env=os.environ | {"AWS_ENDPOINT_URL": endpoint} | variables)

    with ExitStack() as stack:
        server.start()
        stack.callback(server.stop)
        threads = stack.enter_context(ThreadPoolExecutor(5))
        stack.callback(is_down.set)
        for path, content in contents(finished / "data").items():
            server.put(f"{source}/{path}", content)
        for path, content in expected.items():
            server.put(f"{published}/{path}", content)
        data, running = shardsmith.open(published, cache_dir=tmp_path / "cache"), {}
        for name in points:
            relay = stack.enter_context(servers.Relay(server.port))
            stack.callback(relay.shutdown)
            relay.watch = holding(name)
            running[name] = threads.submit(run, name, relay.endpoint)
        for name, event in reached.items():
            while not event.wait(0.2):
                assert not running[name].done(), running[name].result().text

        server.stop()
        is_down.set()
        # A process that has never reached the server waits only if it is told to.
        running["planning"] = threads.submit(run, "planning", server.endpoint, SHARDSMITH_PATIENCE="300")
        records = threads.submit(lambda: [record["tokens"].tolist() for record in data])
        time.sleep(120)
        assert not [own.result() for own in (*running.values(), records) if own.done()]
        server.start()

        assert records.result() == runs.ids(finished / "results")
        shards = {path: content for path, content in expected.items() if path.startswith("train/")}
        for name, own in running.items():
            assert WAITING in own.result().text, name
            assert shards.items() <= objects(server, outputs[name]).items(), name
            assert runs.ids(outputs[name], cache_dir=tmp_path / "cache") == records.result(), name
