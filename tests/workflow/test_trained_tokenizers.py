import gzip

import pytest

import runs
import shardsmith
from runs import jsonl, run, texts, write


@pytest.mark.parametrize(("kind", "size"), [("bpe", 450), ("unigram", 350), ("byte-bpe", 400)])
def test_the_model_is_lossless_and_the_same_at_any_j(tmp_path, kind, size):
    documents = [*texts(200), "  two  spaces,\ta tab\r\n\n and 🦀 "]
    write(tmp_path / "data.jsonl", jsonl(documents))
    config = {"input": "data.jsonl", "tokenizer": {"train": kind, "vocab_size": size}, "shard_size": "20KB"}
    assert run(tmp_path, config).jobs == {"count": 2, "merge": 1, "train": 1, "encode": 2, "pack": 2, "index": 1}
    data = shardsmith.open(tmp_path / "results")
    assert [data.decode(number) for number in range(len(data))] == documents
    assert data.manifest["tokenizer"]["vocab_size"] == size
    assert data[0]["tokens"][-1] == data.manifest["tokenizer"]["eos_id"]

    alone = run(tmp_path, {**config, "output": "alone"}, "tokenizer", "-j", "1")
    assert alone.jobs == {"count": 1, "merge": 1, "train": 1, "tokenizer": 1}
    assert runs.digests(tmp_path / "alone/tokenizer") == runs.digests(tmp_path / "results/tokenizer")


def test_only_the_train_split_is_learnt_from_and_its_counts_are_kept(tmp_path):
    write(tmp_path / "data/train.jsonl.gz", gzip.compress(jsonl(texts(200))))
    config = {"input": "data", "tokenizer": {"train": "byte-bpe", "vocab_size": 400}, "shard_size": "20KB"}
    run(tmp_path, config)
    model = runs.digests(tmp_path / "results/tokenizer")
    write(tmp_path / "data/test.jsonl", jsonl(["zqzqzq " * 500]))
    assert run(tmp_path).jobs == {"encode": 1, "pack": 1, "index": 1}
    assert runs.digests(tmp_path / "results/tokenizer") == model

    smaller = {**config, "tokenizer": {"train": "byte-bpe", "vocab_size": 300}}
    assert run(tmp_path, smaller, "tokenizer").jobs == {"train": 1, "tokenizer": 1}
    assert runs.digests(tmp_path / "results/tokenizer") == model  # The standing data set keeps its own.
    run(tmp_path, config)
    assert runs.digests(tmp_path / "results/tokenizer") == model and len(shardsmith.open(tmp_path / "results")) == 200


def test_held_out_documents_are_not_learnt_from(tmp_path):
    write(tmp_path / "all.jsonl", jsonl(texts(200)))
    tokenizer = {"train": "byte-bpe", "vocab_size": 450}
    run(tmp_path, {"input": "all.jsonl", "tokenizer": tokenizer, "validation": 0.3})
    data = shardsmith.open(tmp_path / "results")
    write(tmp_path / "rest.jsonl", jsonl(map(data.decode, range(len(data)))))
    run(tmp_path, {"input": "rest.jsonl", "tokenizer": tokenizer, "output": "rest"}, "tokenizer")
    assert len(data) < 170 and runs.digests(tmp_path / "rest/tokenizer") == runs.digests(tmp_path / "results/tokenizer")
