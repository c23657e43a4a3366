"""Inputs in a store of fsspec: gcsfs, against an emulator of Google Cloud Storage on loopback."""

import gzip
import io
import sys
from importlib.util import find_spec
from pathlib import Path

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests
from stage_runs import build, records, refusal

import runs
from servers import free_ports
from shardsmith.core.errors import InputError
from shardsmith.sources.streams import filesystems


@pytest.fixture
def put(monkeypatch, unknown_servers):
    """Starts the emulator. The client is anonymous, and makes no call of its own to Google or a metadata server."""
    runs.require(find_spec("gcsfs") and find_spec("gcp_storage_emulator"), "gcsfs and gcp-storage-emulator")
    endpoint = f"http://127.0.0.1:{(port := free_ports(1)[0])}"
    for name, value in {
        "STORAGE_EMULATOR_HOST": endpoint,
        "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
        "GCSFS_NO_TELEMETRY": "1",
        "NO_GCE_CHECK": "true",
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    for scheme in "gs", "gcs":
        monkeypatch.setitem(fsspec.config.conf, scheme, {"token": "anon", "endpoint_url": endpoint})
    assert fsspec.get_filesystem_class("gs").__name__ == "GCSFileSystem"
    from gcp_storage_emulator.server import Server

    def put(name, content):
        query, headers = {"uploadType": "media", "name": name}, {"Content-Type": "application/octet-stream"}
        requests.post(
            f"{endpoint}/upload/storage/v1/b/bucket/o", content, params=query, headers=headers
        ).raise_for_status()

    with Server("127.0.0.1", port, in_memory=True, default_bucket="bucket"):
        yield put


def texts(source, **config):
    build(input=source, tokenizer="none", **config)
    return [record["text"] for record in records()]


def test_files_folders_globs_and_lists(put):
    many = [f"Text {number}." for number in range(20_000)]
    pq.write_table(pa.table({"text": ["c"]}), table := io.BytesIO())
    put("data/a.jsonl", runs.jsonl(many))
    put("data/deep/b.jsonl.gz", gzip.compress(runs.jsonl(["b"])))
    put("data-2/c.parquet", table.getvalue())
    assert texts("gs://bucket/data", shard_size="200KB") == [*many, "b"]
    assert texts("gs://bucket/**/*.gz") == ["b"]
    assert texts("gs://bucket/data-2/c.parquet") == ["c"]
    Path("files.txt").write_text("data/deep/b.jsonl.gz")
    assert texts({"list": "files.txt", "base": "gs://bucket"}) == ["b"]


def test_a_new_version_is_read_again_and_never_as_the_old_one(put):
    put("data/a.jsonl", runs.jsonl(["old"]))
    assert "No data file matches" in refusal(input="gs://bucket/other", tokenizer="none")
    assert texts("gs://bucket/data") == ["old"]
    assert not build(input="gs://bucket/data", tokenizer="none")
    old = filesystems.stat("gs://bucket/data/a.jsonl")
    put("data/a.jsonl", runs.jsonl(["new"]))
    with pytest.raises(InputError, match="was changed"):
        list(filesystems.chunks(old, 0, old.size))
    assert texts("gs://bucket/data") == ["new"]


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "adlfs", None)
    assert "pip install adlfs" in refusal(input="az://container/data", tokenizer="none")
