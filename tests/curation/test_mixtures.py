"""`weight`, `token_budget` and `max_repeats`, and data sets as sources."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from curation_cases import as_records, changed, dropped, prose
from stage_runs import build, failure, lines, put, records, refusal, texts, totals

import runs
import shardsmith

RESULTS = Path("results")
DOCUMENTS = {"web": runs.texts(3000, 0), "code": runs.texts(1500, 1), "books": runs.texts(60, 2)}


@pytest.fixture
def config(model):
    for name, documents in DOCUMENTS.items():
        put(f"{name}.jsonl", [{"text": text, "n": number} for number, text in enumerate(documents)])
    sources = [{"path": f"{name}.jsonl", "weight": weight} for name, weight in zip(DOCUMENTS, [6, 3, 1], strict=True)]
    sources[2]["max_repeats"] = 4
    return {"input": sources, "tokenizer": model, "shard_size": "100KB", "token_budget": "30K", "formats": ["npz"]}


def tokens_by_source(split="train"):
    found = Counter()
    for text, record in zip(texts(split), records(split), strict=True):
        found[list(DOCUMENTS)[int(text[0])]] += len(record["tokens"])
    return found


def test_shares_are_met_after_drops_and_repeats_are_even(config):
    build(**config, where="n >= 10", validation=0.1, shuffle=True)
    found, uses, manifest = tokens_by_source(), Counter(texts()), runs.manifest(RESULTS)
    assert found == pytest.approx({"web": 18_000, "code": 9_000, "books": 3_000}, abs=40)
    assert {name: own["achieved"] for name, own in manifest["mixture"].items()} == found
    held_out = texts("validation")
    assert len(held_out) == len(set(held_out)) > 300 and uses.keys().isdisjoint(held_out)
    assert {uses[text] for text in DOCUMENTS["books"][10:] if text not in held_out} == {3, 4}
    train = manifest["splits"]["train"]
    assert (train["documents"], train["other"]["repeats"]) == (len(uses), uses.total() - len(uses))
    assert (
        train["read"] == len(uses) + train["dropped"]["mixture"] + 30
        and 'id="mixture"' in (RESULTS / "report.html").read_text()
    )
    chosen = [number for number, text in enumerate(DOCUMENTS["web"]) if text in uses]
    assert np.histogram(chosen, 3, (0, 3000))[0].min() > len(chosen) / 4
    for stretch in np.array_split([text[0] for text in texts()], 4):
        assert np.mean(stretch == "0") == pytest.approx(0.6, abs=0.08)


def test_a_larger_budget_only_adds_and_tokenizes_nothing(config):
    config["shuffle"] = False
    build(**config)
    smaller = Counter(texts())
    assert all(text != following for text, following in zip(texts(), texts()[1:], strict=False))
    assert build(**config | {"token_budget": 45_000}).keys() == {"mix", "pack", "index"}
    assert smaller < Counter(texts())


def test_without_a_budget_or_without_weights(config, model):
    build(**config | {"token_budget": None})
    books = 4 * sum(map(len, runs.library_ids(model, DOCUMENTS["books"])))
    assert tokens_by_source() == pytest.approx({"web": 6 * books, "code": 3 * books, "books": books}, abs=40)
    build(**config | {"input": ["web.jsonl", "code.jsonl"]})
    assert tokens_by_source() == pytest.approx({"web": 20_000, "code": 10_000}, rel=0.03)


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_every_format_and_rows(config, format):
    rows = {} if format in ("nanogpt", "llmc", "megatron") else {"sequence_length": 64}
    build(**config | {"formats": [format]}, **rows)
    assert runs.manifest(RESULTS)["splits"]["train"]["tokens"] == pytest.approx(30_000, abs=100)


def test_mistakes(config):
    said = failure(**config | {"token_budget": "0.1M"})
    assert "books is to give 10,000 tokens, and has 1," in said and "Give it `max_repeats: 8`" in said
    shutil.rmtree(RESULTS)
    assert "The source code has no `weight`" in refusal(**config | {"input": [config["input"][0], "code.jsonl"]})
    assert "like 500M, 10B" in refusal(**config | {"token_budget": "10GB"})
    assert "counts tokens" in refusal(**config | {"tokenizer": "none", "formats": ["parquet"]})
    assert "Set `weight` or `token_budget`" in refusal(input=[{"path": "a", "max_repeats": 2}], tokenizer="none")


def test_data_sets_are_mixed_without_tokenizing(config, tmp_path):
    for name in DOCUMENTS:
        build(input=f"{name}.jsonl", tokenizer=config["tokenizer"], formats=["npz"], output=name, shard_size="100KB")
    sources = [own | {"path": name} for name, own in zip(DOCUMENTS, config["input"], strict=True)]
    runs.configure(tmp_path, {"input": sources, "token_budget": "30K", "shuffle": True})
    assert "Reads web for train" in runs.run(tmp_path, None, "-n").text
    assert "encode" not in runs.run(tmp_path).jobs
    assert tokens_by_source() == pytest.approx({"web": 18_000, "code": 9_000, "books": 3_000}, abs=40)
    assert [int(text.split()[1]) for text in texts()[:20]] == [line for (line,) in lines()[:20]]
    assert len(dropped(tmp_path, "mixture")) == totals()[2]["mixture"]


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_a_data_set_in_any_format_gives_the_rows_of_its_text(model, format):
    put("data/a.jsonl", as_records(runs.texts(300)))
    build(tokenizer=model, formats=[format], output="tokens")
    build(tokenizer=model, sequence_length=50, output="direct")
    assert build(input="tokens", sequence_length=50).keys() == {"pack", "index"}
    assert runs.ids(RESULTS) == runs.ids(Path("direct"))


def test_kept_columns_masks_and_splits_carry_over(model):
    put(
        "data/a.jsonl",
        [{"q": f"Question {n}\n", "a": f"Answer {n}", "meta": {"n": n}, "url": f"u{n}"} for n in range(50)],
    )
    config = {"tokenizer": model, "prompt": "q", "completion": "a", "keep": ["meta", "url"], "validation": 0.3}
    build(**config)
    expected = records(), records("validation")
    RESULTS.rename("tuned")
    build(input="tuned")
    assert (records(), records("validation")) == expected
    build(input="tuned", where="meta.n < 20", limit=5, keep=["url"])
    assert [own["url"] for own in records()] == [own["url"] for own in expected[0][:5]]
    build(input="tuned", tokenizer="none", columns=["url"], formats=["mds"])
    assert records() == [{"url": own["url"]} for own in expected[0]]


def test_curation_sees_the_text_of_a_data_set(model):
    put("old.jsonl", as_records(map(prose, range(4))))
    put("new.jsonl", as_records([prose(0), changed(prose(1), [5]), prose(9)]))
    put("quiz.jsonl", as_records([prose(3)[:300]]))
    build(input="old.jsonl", tokenizer=model, output="tokens")
    build(input=["tokens", "new.jsonl"], dedup="near", decontaminate="quiz.jsonl")
    assert texts() == list(map(prose, [0, 1, 2, 9]))


def test_other_tokenizers_and_rows_are_refused(model):
    put("data/a.jsonl", as_records(runs.texts(200)))
    other = {"train": "byte-bpe", "vocab_size": 300}
    for output, keys in {"a": {}, "b": {"tokenizer": other}, "rows": {"sequence_length": 8}}.items():
        build(**{"tokenizer": model, **keys}, output=output)
    assert "b was made with another tokenizer than the source a" in refusal(input=["a", "b"])
    assert "Make it without `sequence_length`" in refusal(input="rows")
    assert "lies in the output" in refusal(input="a", output="a")
    assert "another tokenizer than `tokenizer` names" in failure(input="b", tokenizer=model)
    assert not (RESULTS / "manifest.json").exists()


def test_a_data_set_on_s3(model, s3):
    put("data/a.jsonl", as_records(runs.texts(50)))
    build(tokenizer=model, output=(url := s3.url()))
    build(input=url, tokenizer=model)
    assert texts() == runs.texts(50) and len(shardsmith.open(RESULTS)) == 50
