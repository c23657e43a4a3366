"""`dedup: {against: …}` and `dedup: {by: …}`."""

import gzip
import html
import re
import shutil
from argparse import ArgumentParser
from pathlib import Path
from string import ascii_lowercase

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from curation_cases import as_records, changed, prose
from stage_runs import build, put, records, refusal, texts, totals
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

import runs
from shardsmith.cli.commands import inspect
from shardsmith.pipeline.config import validate

OLD = [prose(seed, 6) + " Größe  ﬁ\n" for seed in range(30)]
FRESH = [prose(seed, 6) for seed in (100, 101)]
NEW = [FRESH[0], OLD[7], changed(OLD[20], [3]), FRESH[1], OLD[7], FRESH[0], changed(FRESH[1], [3]), OLD[29]]
WORDPIECE = "wordpiece.json"


@pytest.fixture(autouse=True)
def inputs(folder):
    put("old/train.jsonl", as_records(OLD[:25]))
    put("old/test.jsonl", as_records(OLD[25:]))
    put("data/a.jsonl", as_records(NEW))
    letters = ["[UNK]", "[SEP]", *ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    tokenizer = Tokenizer(models.WordPiece({token: id for id, token in enumerate(letters)}))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.save(WORDPIECE)


@pytest.fixture
def dropped(capsys):
    def listed(reason):
        capsys.readouterr()
        inspect.main(ArgumentParser(), ["results", "--dropped", reason])
        return [line.split("\t") for line in capsys.readouterr().out.splitlines()]

    return listed


def test_seen_documents_are_dropped_with_their_matches_and_not_counted(dropped):
    config = {"tokenizer": "none", "shard_size": "4KB", "dedup": {"near": 0.8, "against": "old"}}
    build(**config)
    assert records() == as_records(FRESH)
    assert totals() == (8, 2, {"seen": 3, "duplicate": 1, "near_seen": 1, "near_duplicate": 1})
    assert list(runs.manifest(Path("results"))["splits"]) == ["train"]
    assert dropped("seen") == [
        ["data/a.jsonl, line 2", "seen", "same as old/train.jsonl, line 8"],
        ["data/a.jsonl, line 5", "seen", "same as old/train.jsonl, line 8"],
        ["data/a.jsonl, line 8", "seen", "same as old/test.jsonl, line 5"],
    ]
    assert [line[:3] for reason in ("near_seen", "near_duplicate") for line in dropped(reason)] == [
        ["data/a.jsonl, line 3", "near_seen", "like old/train.jsonl, line 21"],
        ["data/a.jsonl, line 7", "near_duplicate", "like data/a.jsonl, line 4"],
    ]
    page = html.unescape(Path("results/report.html").read_text())
    assert "old/test.jsonl, line 5 · seen before<" in page
    assert re.search(r"old/train.jsonl, line 21 · seen before, similarity 0\.\d\d<", page)
    stored = runs.manifest(Path("results"))["config"]
    assert validate(stored).dedup == validate({"input": "data", **config}).dedup

    assert not build(**config)
    before = {path.name for rule in ("hash", "minhash") for path in Path("results/.shardsmith/cache", rule).iterdir()}
    put("old/z.jsonl", as_records(FRESH[:1] + [prose(seed) for seed in range(200, 205)]))
    build(**config)
    assert records() == as_records(FRESH[1:])
    after = {path.name for rule in ("hash", "minhash") for path in Path("results/.shardsmith/cache", rule).iterdir()}
    assert before < after


def test_a_document_is_dropped_for_any_seen_one_even_if_those_are_alike():
    first = prose(0, 16)
    second = changed(first, range(10, 40, 10))
    third = changed(second, range(110, 140, 10))
    put("chain/a.jsonl", as_records([first, second]))
    put("data/a.jsonl", as_records([third, FRESH[0]]))
    build(tokenizer="none", dedup={"near": 0.78, "against": {"path": "chain", "where": "'other' not in text"}})
    assert len(records()) == 2
    build(tokenizer="none", dedup={"near": 0.78, "against": "chain"})
    assert records() == as_records(FRESH[:1])


@pytest.mark.parametrize(
    "earlier",
    [
        {"tokenizer": "none", "formats": ["jsonl"], "jsonl": {"compression": "gzip"}},
        {"formats": ["npz"], "bos": True, "shuffle": True},
        {"tokenizer": WORDPIECE, "eos": "[SEP]", "formats": ["megatron"]},
        {"tokenizer": WORDPIECE, "eos": False, "keep": ["text"], "max_length": 9, "overlong": "truncate"},
    ],
    ids=["text", "same tokenizer", "a tokenizer that changes texts", "kept text"],
)
def test_against_a_data_set(model, earlier, dropped):
    build(**{"input": "old", "output": "phase-1", "tokenizer": model} | earlier)
    shutil.rmtree("old")
    seen = {"path": "phase-1"} | ({"text": "text"} if "keep" in earlier else {})
    build(tokenizer=model, limit=8, steps=[{"dedup": {"near": 0.8, "against": [seen]}}])
    assert texts() == FRESH
    assert totals() == (8, 2, {"seen": 3, "duplicate": 1, "near_seen": 1, "near_duplicate": 1})
    assert re.fullmatch(r"same as phase-1 \(test\), record \d", dropped("seen")[-1][2])


@pytest.mark.parametrize("steps", [[], [{"where": "len(text) > 0"}]], ids=["last", "before tokenizing"])
@pytest.mark.parametrize("is_wordpiece", [True, False])
def test_a_source_whose_ids_have_lost_some_of_the_text(steps, is_wordpiece):
    keys = (
        {"tokenizer": WORDPIECE, "eos": "[SEP]"}
        if is_wordpiece
        else {"tokenizer": runs.train(Path("lossy.model"), vocab_size=100)}
    )
    build(**keys, output="tokens")
    build(**keys, input="old", output="phase-1")
    for seen in "old", "phase-1":
        build(input="tokens", steps=[{"dedup": {"against": seen}}, *steps])
        assert totals()[2] == {"seen": 3, "duplicate": 1}


def test_a_bucket_and_a_large_archive(model, s3):
    s3.files.create_dir("bucket")
    build(input="old/test.jsonl", tokenizer=model, formats=["npz"], output="s3://bucket/phase-1")
    runs.write(Path("crawl.jsonl.gz"), gzip.compress(Path("old/train.jsonl").read_bytes()))
    config = {"tokenizer": model, "shard_size": "4KB", "dedup": {"against": ["s3://bucket/phase-1", "crawl.jsonl.gz"]}}
    build(**config)
    assert totals()[2] == {"seen": 3, "duplicate": 1}
    assert "this run's own output" in refusal_beside_results(**config, output="s3://bucket/phase-1/")


def refusal_beside_results(**config):
    shutil.rmtree("results")
    return refusal(**config)


def test_conversations_are_seen_in_any_layout():
    turns = [{"role": "user", "content": "When?"}, {"role": "assistant", "content": "At nine."}]
    put("chats.jsonl", [{"conversations": [{"from": "human", "value": "When?"}, {"from": "gpt", "value": "At nine."}]}])
    put("data/a.jsonl", [{"messages": turns}, {"messages": [turns[0], turns[1] | {"content": "At ten."}]}])
    keys = {"tokenizer": "none", "chat": True, "formats": ["jsonl"]}
    assert "read as documents, and the input as fine-tuning examples" in refusal(
        **keys, dedup={"against": {"path": "old", "chat": False}}
    )
    build(**keys, input="chats.jsonl", output="phase-1")
    for seen in "chats.jsonl", "phase-1":
        build(**keys, dedup={"near": 0.8, "against": seen})
        assert totals() == (2, 1, {"seen": 1})


def test_what_could_match_nothing_is_refused_or_reported(model):
    def problem(against, **config):
        return refusal(**{"tokenizer": model, "dedup": {"against": against}} | config)

    build(input="old", tokenizer=model, sequence_length=64, output="rows")
    build(input="old", tokenizer=model, max_length=20, overlong="truncate", output="cut")
    assert re.search("rows holds rows.*Name the files that it was made from", problem("rows"))
    assert "may have cut" in problem("cut")
    put("other.jsonl", [{"content": "Text."}])
    assert re.search(r"no field `text`.*content.*text: FIELD", problem("other.jsonl"))
    assert "this run's own output" in problem("./results/train/parquet")
    assert "this run's own output" in problem("cut/", output="cut")
    assert "List them, as in [cut, rows]" in problem("*")
    build(input="old", tokenizer="none", formats=["lmdb"], lmdb={"value": "pickle"}, output="pickled")
    assert "are pickled" in problem("pickled")
    assert "missing" in problem("missing")
    pq.write_table(pa.table({"image": [b"1"], "text": ["A cat."]}), "pictures.parquet")
    assert "Name the field to compare in `by`" in problem("old", input="pictures.parquet", tokenizer="none")

    build(tokenizer=model, dedup={"against": {"path": "other.jsonl", "text": "content"}})
    assert "found none of the records in other.jsonl" in Path("results/report.html").read_text()


def test_by_url_and_then_near(model, dropped):
    urls = ["a", "b", None, None, "", " ", "a", "seen", "c"]
    pages = [prose(seed) for seed in range(8)] + [changed(prose(1), [3])]
    put("data/a.jsonl", [{"meta": {"url": url}, "text": text} for url, text in zip(urls, pages, strict=True)])
    runs.write(Path("links.csv"), b"link,size\nseen,1\n,2\n")
    by_url = {"by": "meta.url", "against": {"path": "links.csv", "by": "link"}}
    build(tokenizer=model, steps=[{"dedup": by_url}, {"dedup": "near"}], validation=1e-9)
    assert texts() == pages[:6]
    assert totals()[2] == {"duplicate_meta_url": 1, "seen_meta_url": 1, "near_duplicate": 1}
    assert dropped("seen_meta_url") == [["data/a.jsonl, line 8", "seen_meta_url", "same as links.csv, line 2"]]


def test_by_the_bytes_of_an_image_or_by_a_number():
    images = [{"bytes": content, "path": f"{n}.png"} for n, content in enumerate([b"1", b"2", b"1", None, None])]
    scores = [1.0, float("nan"), float("nan"), 1.0, 7.0]
    pq.write_table(pa.table({"image": images, "id": range(5), "score": scores}), "pictures.parquet")
    put("ids.jsonl", [{"id": "3"}])
    keys = {"input": "pictures.parquet", "tokenizer": "none"}
    assert re.search("no field `url`.*image.bytes", refusal(**keys, dedup={"by": "url"}))
    assert "`near` compares words" in refusal(**keys, dedup={"by": "image", "near": 0.8})
    assert "is string here" in refusal(**keys, dedup={"by": "image", "against": {"path": "ids.jsonl", "by": "id"}})
    for dedup, left in [
        ({"by": "image"}, [0, 1, 3, 4]),
        ({"by": "score"}, [0, 1, 2, 4]),
        ({"by": "id", "against": "ids.jsonl"}, [0, 1, 2, 4]),
    ]:
        build(**keys, dedup=dedup, columns=["id"])
        assert [record["id"] for record in records()] == left


def test_two_steps_of_near_dedup_each_name_their_own_matches(dropped):
    put("a.jsonl", as_records([prose(1), prose(0), changed(prose(0), [3])]))
    put("b.jsonl", as_records([prose(2), changed(prose(2), [3]), changed(prose(1), [3])]))
    sources = ["a.jsonl", {"path": "b.jsonl", "steps": [{"dedup": "near"}]}]
    build(input=sources, tokenizer="none", dedup="near")
    assert [(line[0], line[2]) for line in dropped("near_duplicate")] == [
        ("a.jsonl, line 3", "like a.jsonl, line 2"),
        ("b.jsonl, line 2", "like b.jsonl, line 1"),
        ("b.jsonl, line 3", "like a.jsonl, line 1"),
    ]
