import gzip
import json
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stage_runs import build, failure, lines, put, records, texts, totals

import runs

PAGES = [{"text": f"page {number}"} for number in range(50)]
FIRST = [page["text"] for page in PAGES]


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.json", "a.csv", "a.parquet", "a.txt", "many"])
@pytest.mark.parametrize("limit", [1, 7, 50, 99])
def test_the_first_records_of_every_kind(model, name, limit):
    put("a.jsonl", PAGES)
    Path("a.jsonl.gz").write_bytes(gzip.compress(Path("a.jsonl").read_bytes()))
    Path("a.json").write_text(json.dumps(PAGES))
    Path("a.csv").write_text("\n".join(["text", *FIRST]))
    Path("a.txt").write_text("\n".join(FIRST))
    pq.write_table(pa.Table.from_pylist(PAGES), "a.parquet", row_group_size=4)
    for start in range(0, 50, 3):
        put(f"many/{start:02d}.jsonl", PAGES[start : start + 3])
    ran = build(input=name, tokenizer=model, documents="line", limit=limit, shard_size=100)
    assert texts() == FIRST[:limit] and totals() == (min(limit, 50), min(limit, 50), {})
    assert "split" not in ran


def test_it_counts_what_is_dropped_and_ignores_what_lies_beyond(model):
    runs.write(Path("data/a.jsonl"), b'{"text": "one"}\n{"text": ""}\n{"text": "three"}\n{\n{"text": "five"}\n{\n')
    build(tokenizer=model, limit=3)
    assert texts() == ["one", "three"] and totals() == (3, 2, {"empty": 1}) and lines() == [[1], [3]]
    assert "data/a.jsonl, line 4: broken JSON" in failure(tokenizer=model, limit=4)
    build(tokenizer=model, limit=5, on_error="skip")
    assert totals() == (5, 3, {"empty": 1, "invalid": 1})
    assert [json.loads(line)["line"] for line in Path("results/rejected.jsonl").read_text().splitlines()] == [4]


def test_a_document_in_pieces_is_one_record(model):
    for name in "abc":
        runs.write(Path(f"data/{name}.txt"), f"{name} line\n".encode() * 40)
    build(tokenizer=model, limit=2, shard_size=100)
    assert "".join(texts()) == "a line\n" * 40 + "b line\n" * 40 and totals() == (2, 2, {})


def test_each_source_and_split_has_its_limit_before_where():
    for name in "data/train", "data/test", "more/a":
        put(f"{name}.jsonl", PAGES)
    build(input=["data", {"path": "more", "limit": 2}], tokenizer="none", limit=4, where="text != 'page 0'")
    assert records() == PAGES[1:4] + PAGES[1:2] and records("test") == PAGES[1:4]


def test_a_trial_on_a_terabyte(model, tmp_path):
    """The files are sparse, and nothing but NULs follows their first 10 MB."""
    for number in range(10):
        runs.write(path := Path(f"data/{number}.jsonl"), runs.jsonl(FIRST) * 10_000)
        os.truncate(path, 10**11)
    done = runs.run(tmp_path, {"input": "data", "tokenizer": model}, "--limit", "20")
    assert texts() == FIRST[:20] and "only the first 20 records" in done.text


def test_a_trial_leaves_the_cache_of_the_whole_run(model):
    put("data/a.jsonl", PAGES)
    build(tokenizer=model)
    build(tokenizer=model, limit=5)
    assert build(tokenizer=model) == {"pack": 1, "index": 1}


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz"])
def test_only_the_start_of_the_first_object_is_fetched(model, s3, relay, suffix):
    pages = [os.urandom(500).hex() for _ in range(40_000)]
    content, url, received = runs.jsonl(pages), s3.url(), {}
    content = gzip.compress(content, 1) if suffix.endswith("gz") else content
    for name in "ab":
        s3.put(f"{url}/{name}.{suffix}", content)
    relay.watch = lambda request, is_answer, passed: received.update({request: max(passed, received.get(request, 0))})
    build(input=url, tokenizer=model, limit=10)
    assert texts() == pages[:10]
    assert set(relay.take("GET", url)) == {f"a.{suffix}"} and max(received.values()) < len(content) * 0.7
