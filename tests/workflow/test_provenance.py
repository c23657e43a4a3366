"""A data set says which files it was made from, and what each source gave."""

import json
import os
import shutil

import pytest

import runs
import shardsmith
from runs import jsonl, library_ids, run, texts, write
from shardsmith.dataset import checks
from shardsmith.dataset.provenance import InputFiles, write_inputs
from shardsmith.storage.locations import at

SOURCES = {"a": texts(40), "b": texts(25, 1)}
MERGED = {"formats": ["lmdb"], "lmdb": {"merge": True}}


@pytest.mark.parametrize("mixing", [{"shuffle": True}, MERGED], ids=["shuffled", "merged"])
def test_inputs_and_totals_by_source(tmp_path, model, mixing):
    for name, documents in SOURCES.items():
        write(tmp_path / f"{name}.jsonl", jsonl(documents))
        os.utime(tmp_path / f"{name}.jsonl", ns=(0, 10**18 + 5))
    config = {"input": ["a.jsonl", "b.jsonl"], "tokenizer": model, "sequence_length": 256, "packing": "pad"}
    run(tmp_path, {**config, **mixing})
    output = tmp_path / "results"
    shutil.rmtree(output / ".shardsmith")
    manifest = runs.manifest(output)

    time = "2001-09-09T01:46:40.000000005Z"
    lines = [
        {"source": name, "split": "train", "path": f"{name}.jsonl", "bytes": len(jsonl(documents)), "version": time}
        for name, documents in SOURCES.items()
    ]
    assert list(map(json.loads, (output / "inputs.jsonl").read_text().splitlines())) == lines
    size = sum(line["bytes"] for line in lines)
    assert manifest["inputs"] == {"file": "inputs.jsonl", "files": 2, "bytes": size, "first": lines}
    assert "inputs.jsonl" in [file["path"] for file in manifest["files"]]

    train = manifest["splits"]["train"]
    for name, documents in SOURCES.items():
        own, tokens = train["sources"][name], sum(map(len, library_ids(model, documents)))
        assert (own["records"], own["tokens"]) == (len(documents), tokens)
        assert own["padding"] == own["other"]["padding"] == 256 * len(documents) - tokens
    assert train["tokens"] == sum(own["tokens"] for own in train["sources"].values())
    assert train["tokens"] + train["padding"] == shardsmith.open(output).index.tokens.sum() == 65 * 256
    assert not checks.check(at(output)).faults


def test_a_long_list_of_inputs_stays_out_of_the_manifest(tmp_path):
    files = [(f"s3://bucket/{number}\n\udcff", 2, f"etag{number}") for number in range(250)]
    inputs = write_inputs([InputFiles("web", "test", files)], tmp_path / "list")
    lines = list(map(json.loads, (tmp_path / "list").read_text().splitlines()))
    assert [(line["path"], line["bytes"], line["version"]) for line in lines] == files
    assert (inputs["files"], inputs["bytes"], inputs["first"]) == (250, 500, lines[:100])


def test_a_long_list_of_inputs_stays_out_of_the_jobs_commands(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(500):
        write(tmp_path / f"data/{number}.txt", b"text")
    runs.configure(tmp_path, {"input": "data", "tokenizer": model})
    plan = runs.plan(tmp_path)
    assert len(plan.jobs.message(plan.index_id)) < 3000
