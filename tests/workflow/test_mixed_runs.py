"""`shuffle`, `validation` and `dedup`."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import runs
import shardsmith
from runs import ids, jsonl, library_ids, run, texts, write


def decoded(output, split="train", **options):
    data = shardsmith.open(output, split, **options)
    return [data.decode(number) for number in range(len(data))]


def test_a_shuffle_mixes_all_parts_by_its_seed(tmp_path, model):
    write(tmp_path / "a.jsonl", jsonl(texts(100)))
    write(tmp_path / "b.jsonl", jsonl(texts(100, 1)))
    write(tmp_path / "test.jsonl", jsonl(texts(20, 2)))
    sources = ["a.jsonl", "b.jsonl", "test.jsonl"]
    config = {"input": sources, "tokenizer": model, "shard_size": "12KB", "shuffle": True}
    assert run(tmp_path, config).jobs == {"encode": 3, "shuffle": 3, "pack": 3, "index": 1}
    output, documents = tmp_path / "results", texts(100) + texts(100, 1)
    first = decoded(output)
    assert sorted(first) == sorted(documents) and sorted(decoded(output, "test")) == sorted(texts(20, 2))
    assert {documents.index(text) // 50 for text in first[:25]} == {0, 1, 2, 3}
    totals = runs.manifest(output)["splits"]["train"]
    assert {name: own["documents"] for name, own in totals["sources"].items()} == {"a": 100, "b": 100}
    assert shardsmith.open(output).index["read"].sum() == totals["records"] == 200

    assert run(tmp_path, {**config, "shuffle": 7}).jobs == {"shuffle": 3, "pack": 3, "index": 1}
    assert decoded(output) != first
    run(tmp_path, config, "-j", "1")
    assert decoded(output) == first


def test_shuffled_rows_are_the_unshuffled_ones_in_another_order(tmp_path, model):
    write(tmp_path / "a.jsonl", jsonl(texts(100)))
    config = {"input": "a.jsonl", "tokenizer": model, "shard_size": "12KB", "sequence_length": 16}
    run(tmp_path, config)
    rows, totals = ids(tmp_path / "results"), runs.manifest(tmp_path / "results")["splits"]
    run(tmp_path, {**config, "shuffle": 0, "formats": ["lmdb"], "lmdb": {"merge": True}})
    assert ids(tmp_path / "results") != rows and sorted(ids(tmp_path / "results")) == sorted(rows)
    assert runs.manifest(tmp_path / "results")["splits"] == totals


def test_a_document_keeps_its_side_and_its_copies_share_it(tmp_path, model, lossy_model):
    write(tmp_path / "data/b.jsonl", jsonl([*texts(400), ""]))
    config = {"input": "data", "tokenizer": model, "validation": 0.25}
    run(tmp_path, config)
    output = tmp_path / "results"
    held_out = decoded(output, "validation")
    assert 70 < len(held_out) < 130 and decoded(output) == [text for text in texts(400) if text not in held_out]
    splits = runs.manifest(output)["splits"]
    assert (splits["train"]["read"], splits["validation"]["read"]) == (401 - len(held_out), len(held_out))

    write(tmp_path / "data/a.txt", "<>".join(texts(400)[::-1]).encode())
    run(tmp_path, {**config, "tokenizer": lossy_model, "separator": "<>"})
    assert ids(output, split="validation") == library_ids(lossy_model, held_out[::-1] + held_out)


def test_dedup_keeps_the_first_and_counts_by_source(tmp_path, model):
    first, second = texts(100) + texts(10), texts(30, 1) + texts(100)[40:] + texts(5, 1)
    write(tmp_path / "a.jsonl", jsonl(first))
    write(tmp_path / "b.jsonl.gz", gzip.compress(jsonl(second)))
    write(tmp_path / "c.jsonl", jsonl(texts(3)))
    config = {"input": ["a.jsonl", "b.jsonl.gz", "c.jsonl"], "tokenizer": model, "shard_size": "12KB"}
    run(tmp_path, config)
    assert run(tmp_path, {**config, "dedup": True}).jobs["encode"] == 1  # only the archive's parts
    assert decoded(tmp_path / "results") == texts(100) + texts(30, 1)
    sources = runs.manifest(tmp_path / "results")["splits"]["train"]["sources"]
    assert {name: (own["read"], own["records"], own["dropped"]["duplicate"]) for name, own in sources.items()} == {
        "a": (110, 100, 10),
        "b": (95, 30, 65),
        "c": (3, 0, 3),
    }


@pytest.mark.parametrize("format", ["mds", "lmdb"])
def test_all_three_on_records(tmp_path, format):
    records = [{"image": bytes([n % 100]) * 300, "label": n % 200} for n in range(300)]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet", row_group_size=50, use_dictionary=False)
    config = {"input": "a.parquet", "tokenizer": "none", "formats": [format], "shard_size": "50KB"}
    run(tmp_path, {**config, "lmdb": {"merge": True}, "shuffle": True, "dedup": True, "validation": 0.2})
    found = [record for split in ("train", "validation") for record in shardsmith.open(tmp_path / "results", split)]
    assert sorted(found, key=lambda record: record["label"]) == records[:200]
    splits = runs.manifest(tmp_path / "results")["splits"].values()
    assert sum(own["read"] for own in splits) == 300 and sum(own["dropped"]["duplicate"] for own in splits) == 100
