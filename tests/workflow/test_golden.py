"""The same job must give the same bytes in every release, or else have a new version: users' caches rely on it."""

import gzip

import pytest

import runs
from runs import jsonl, texts, write
from shardsmith.files import fingerprint
from shardsmith.plan.jobs import READING_VERSION, STEPS

# Parquet is left out: its files name the version of Arrow that wrote them.
FORMATS = ["npz", "lmdb", "mds", "litdata", "megatron"]
CONFIGS = {
    "tokens": {
        "tokenizer": {"train": "byte-bpe", "vocab_size": 400},
        "formats": FORMATS,
        "dedup": True,
        "shuffle": 5,
        "validation": 0.1,
    },
    "rows": {
        "tokenizer": {"train": "byte-bpe", "vocab_size": 300},
        "sequence_length": 64,
        "packing": "best-fit",
        "columns": ["input_ids", "attention_mask", "position_ids"],
        "formats": ["npz"],
    },
    "records": {"tokenizer": "none", "formats": ["lmdb", "mds", "litdata"], "shard_size": "30KB"},
}
VERSIONS = "a1e3f8b0207984449a56"
GOLDEN = {"tokens": "4b60746be1ffd89176c4", "rows": "89b3fcd377916f24bc8c", "records": "38336d9a297a41a51983"}


@pytest.mark.parametrize("name", CONFIGS)
def test_bytes_change_only_with_the_version_of_a_step(tmp_path, name):
    write(tmp_path / "data.jsonl.gz", gzip.compress(jsonl([*texts(300), " ", *texts(20)])))
    runs.run(tmp_path, {"input": "data.jsonl.gz", **CONFIGS[name]})
    shards = {path: digest for path, digest in runs.digests(tmp_path / "results").items() if "/" in path}
    versions = fingerprint(READING_VERSION, {step: STEPS[step].version for step in sorted(STEPS)})
    assert versions == VERSIONS, f"Set VERSIONS to {versions}, and GOLDEN[{name!r}] to {fingerprint(shards)}."
    assert fingerprint(shards) == GOLDEN[name], "The bytes differ. If that is meant, raise a version in plan/jobs.py."
