"""The workflow with its output on a real S3 server."""

import hashlib
import os
import shutil

from storage_cases import CONFIG, contents, flipped, objects, prepare, verify

import runs
import servers
from runs import run
from shardsmith.storage import s3 as client

LAST = ["report.html", "manifest.json"]


def test_a_data_set_through_its_life(tmp_path, s3, relay, finished):
    url, expected = s3.url(), contents(finished / "results")
    shards = sorted(path for path in expected if path.endswith((".mds", ".npz", ".npy")))
    prepare(tmp_path, output=url)
    first = run(tmp_path)
    assert objects(s3, url) == expected
    assert relay.take("PUT", url)[-2:] == LAST
    assert [path for path in s3.objects(url) if path.startswith(".")] == [".shardsmith/origin.json"]
    local = {path.parent.name for path in tmp_path.rglob("*") if path.suffix in (".mds", ".npz")}
    assert local == {"encode"}  # the cached ids, and no copy of a shard beside them

    written = [first.text.encode(), *s3.objects(url).values()]
    written += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not [key for key in (servers.ACCESS_KEY, servers.SECRET_KEY) for text in written if key.encode() in text]

    assert not run(tmp_path).jobs
    assert {request.split()[0] for request in relay.requests} <= {"GET", "HEAD"}

    # One object is lost, and one decays on the server, which goes on vouching for it.
    s3.delete(f"{url}/{shards[0]}")
    (tmp_path / "decayed").write_bytes(flipped(expected[shards[1]]))
    client.upload(tmp_path / "decayed", f"{url}/{shards[1]}", hashlib.sha256(expected[shards[1]]).hexdigest())
    relay.requests.clear()
    repaired = verify(tmp_path / "data", url, "--repair")
    assert f"{shards[0]}: missing" in repaired.text and f"{shards[1]}: does not match" in repaired.text
    assert repaired.jobs == {"pack": 2, "index": 1} and objects(s3, url) == expected
    changes = [request for request in relay.requests if not request.startswith(("GET", "HEAD"))]
    changes = [request for request in changes if "/.shardsmith/" not in request]
    # The lost object arrives early, but none is replaced while the manifest stands.
    assert [(request.split()[0], request.partition(url[5:] + "/")[2]) for request in changes[:3]] == [
        ("PUT", shards[0]),
        ("DELETE", "manifest.json"),
        ("PUT", shards[1]),
    ]
    assert sorted(relay.take("PUT", url)) == sorted(shards[:2] + LAST)
    assert not os.listdir(os.environ["SHARDSMITH_CACHE"])

    # Without the staging folder, and with a format less.
    shutil.rmtree(tmp_path / ".shardsmith")
    s3.put(f"{url}/train/mds/mine.mds", b"not yours")
    run(tmp_path, {**CONFIG, "tokenizer": "sp.model", "output": url, "formats": ["npz"]})
    assert relay.take("PUT", url) == ["train/mds/INCOMPLETE.mds", "index.parquet", "README.md", *LAST]
    assert set(objects(s3, url)) == {path for path in expected if "/mds/" not in path} | {"train/mds/mine.mds"}


def test_the_server_stops_in_the_middle_of_an_upload(tmp_path, s3, relay, finished, monkeypatch):
    def stop(request, is_answer, passed):
        is_halfway = request.startswith("PUT") and "/b-" in request and not is_answer and passed > 8000
        if is_halfway and s3.is_running:
            s3.stop()
        return is_halfway

    url, expected, relay.watch = s3.url(), contents(finished / "results"), stop
    prepare(tmp_path, output=url)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    failed = run(tmp_path, ok=False)
    assert not s3.is_running and "does not answer, or broke off" in failed.text
    assert servers.SECRET_KEY not in failed.text and servers.ACCESS_KEY not in failed.text

    relay.watch = lambda *_: False
    s3.start()
    there = objects(s3, url)
    assert there.items() < expected.items() and "manifest.json" not in there
    relay.requests.clear()
    run(tmp_path)
    assert objects(s3, url) == expected
    assert sorted(relay.take("PUT", url)) == sorted({*expected, *LAST} - {*there})


def test_somebody_elses_manifest_is_refused(tmp_path, s3):
    url = s3.url()
    s3.put(f"{url}/manifest.json", b"{}")
    runs.write(tmp_path / "a.jsonl", runs.jsonl(["text"]))
    failed = run(tmp_path, {"input": "a.jsonl", "tokenizer": "none", "formats": ["mds"], "output": url}, ok=False)
    assert f"{url}/manifest.json: not written by Shardsmith" in failed.text
    assert s3.objects(url) == {"manifest.json": b"{}"}
