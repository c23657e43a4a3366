"""No held-out text reaches train, and what is left out of a run affects nothing."""

from pathlib import Path

import pytest
from curation_cases import as_records, changed, dropped, prose
from stage_runs import build, put, records, refusal, texts, totals

import runs
import shardsmith

RESULTS = Path("results")


@pytest.mark.parametrize("dedup", [True, "near"])
@pytest.mark.parametrize("held_out", ["validation", "test"])
def test_the_held_out_copy_stays(model, tmp_path, dedup, held_out):
    alike = changed(prose(2), [5])
    put("data/train.jsonl", as_records([prose(0), prose(1), alike, prose(1)]))
    put(f"data/{held_out}.jsonl", as_records([prose(1), prose(2)]))
    build(input=["data/train.jsonl", f"data/{held_out}.jsonl"], tokenizer=model, dedup=dedup)
    assert texts(held_out) == [prose(1), prose(2)]
    assert texts() == [prose(0), *[alike] * (dedup is True)]
    if dedup == "near":
        (line,) = [line for line in dropped(tmp_path, "near_duplicate") if "train.jsonl" in line]
        assert "train.jsonl, line 3" in line and f"{held_out}.jsonl, line 2" in line


@pytest.mark.parametrize("paths", ["clean/{}/parquet", "clean/{}/parquet/*.parquet", "data/{}/en"])
def test_a_source_below_a_splits_folder_stays_held_out(model, paths):
    for seed, split in enumerate(["train", "validation"]):
        put(f"data/{split}/en/a.jsonl", as_records(runs.texts(5, seed)))
    build(tokenizer="none", output="clean")
    build(input=[paths.format("train"), paths.format("validation")], tokenizer=model)
    assert (texts(), texts("validation")) == (runs.texts(5, 0), runs.texts(5, 1))


def test_a_folder_above_all_sources_names_no_split(model):
    for seed, name in enumerate(["train/a.jsonl", "web/b.jsonl"]):
        put(f"dev/{name}", as_records(runs.texts(5, seed)))
    build(input=["dev/train", "dev/web"], tokenizer=model)
    assert len(texts()) == 10


def test_validation_alone_drops_only_the_copies_of_what_the_input_holds_out(model):
    documents = runs.texts(200)
    put("data/train.jsonl", as_records(documents * 2))
    put("data/test.jsonl", as_records(documents[:50] * 2))
    build(tokenizer=model, validation=0.2, shard_size="20KB")
    assert texts("test") == documents[:50] * 2
    assert sorted(texts() + texts("validation")) == sorted(documents[50:] * 2)
    assert set(texts()).isdisjoint(texts("validation"))
    assert totals()[2]["duplicate"] + totals("validation")[2]["duplicate"] == 100


def put_repository(**splits):
    for split, numbers in splits.items():
        put(f"repository/data/{split}-00000-of-00001.jsonl", as_records(list(map(prose, numbers))))


def test_a_split_that_is_named_for_training_is_screened_and_loses_its_copies(model):
    put_repository(train=[0, 1], train_sft=[2, 3, 4], val_sft=[2], train_eval=[3])
    put("exam.jsonl", as_records([prose(3)]))
    build(input="repository", tokenizer=model, dedup=True, decontaminate="exam.jsonl")
    assert [texts(split) for split in ("train_sft", "val_sft", "train_eval")] == [[prose(4)], [prose(2)], [prose(3)]]


def test_train_keeps_what_another_split_for_training_has(model):
    put_repository(train=[0, 1], train_gen=[0, 1], test=[1])
    build(input="repository", tokenizer=model, validation=1e-9)
    assert texts() == texts("train_gen") == [prose(0)]


@pytest.mark.parametrize("key", [{"validation": 0.1}, {"token_budget": 1000}])
def test_a_key_for_train_passes_over_no_source_of_training_data(model, key):
    put_repository(train_sft=[0], test_sft=[1])
    put("web.jsonl", as_records([prose(0)]))
    assert "source repository has only train_sft" in refusal(input=["repository", "web.jsonl"], tokenizer=model, **key)


def test_a_source_of_weight_0_is_left_out_altogether(model):
    put("off/train.jsonl", as_records(runs.texts(90) + runs.texts(50, seed=1)))
    put("off/test.jsonl", as_records(runs.texts(5, seed=2)))
    put("on.jsonl", as_records(runs.texts(200)))
    put("exam.jsonl", as_records(runs.texts(5, seed=3)))
    config = {"tokenizer": model, "dedup": True, "validation": 0.1}
    sources = [{"path": "on.jsonl", "weight": 1}, {"path": "exam.jsonl", "split": "exam", "weight": 0}]
    build(input=[{"path": "off", "weight": 0}, {"path": "gone", "weight": 0, "chat": True}, *sources], **config)
    build(input=sources, **config, output="without")
    assert runs.digests(RESULTS) == runs.digests(Path("without"))
    assert sorted(texts() + texts("validation")) == sorted(runs.texts(200)) and len(records("exam")) == 5


def test_a_mixture_is_shuffled_unless_told_otherwise(model):
    for seed in 0, 1:
        put(f"{seed}.jsonl", as_records(runs.texts(100, seed)))
    config = {"input": [{"path": f"{seed}.jsonl", "weight": 1} for seed in (0, 1)], "tokenizer": model}
    build(**config, shuffle=False)
    in_turn = texts()
    assert [text[0] for text in in_turn] == sorted(text[0] for text in in_turn)
    build(**config)
    assert sorted(texts()) == sorted(in_turn) and {text[0] for text in texts()[:20]} == {"0", "1"}


def test_shuffled_shards_follow_bytes_and_not_parts(model):
    for seed in range(30):
        put(f"{seed}.jsonl", as_records(runs.texts(5, seed)))
    size = sum(path.stat().st_size for path in Path().glob("*.jsonl"))
    config = {"input": [f"{seed}.jsonl" for seed in range(30)], "tokenizer": model, "shuffle": True}
    build(**config)
    order = texts()
    assert len(shardsmith.open(RESULTS).index) == 1 and len(order) == 150
    build(**config, shard_size=size // 2 + 1)
    assert len(shardsmith.open(RESULTS).index) == 2 and texts() == order
