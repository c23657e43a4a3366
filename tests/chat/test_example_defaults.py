"""By default no example is cut, none attends to its neighbour, and no mask is lost."""

from pathlib import Path

import pytest
from chat_cases import chat, model
from stage_runs import build, put, records, refusal, texts

import runs


@pytest.fixture
def config():
    put("data/a.jsonl", [chat(f"Question {n}?", "Yes. " * n) for n in range(1, 12)])
    return {"tokenizer": model(), "chat": True}


def examples_in(rows):
    """Padding starts with a token that no example starts with."""
    found, start = [], rows[0]["input_ids"][0]
    for row in rows:
        ids = iter(row["input_ids"])
        found += ([next(ids) for _ in range(length)] for length in row["seq_lengths"])
    return sorted(example for example in found if example[0] == start)


def test_rows_hold_whole_examples_with_their_borders(config):
    build(**config, output="examples")
    build(**config)
    whole = sorted(record["input_ids"] for record in records())
    for keys in config, {"input": "examples"}:
        build(**keys, sequence_length=128)
        assert list(records()[0]) == ["input_ids", "labels", "position_ids", "seq_lengths"]
        assert examples_in(records()) == whole and len(records()) < len(whole)
    build(**config, sequence_length=128, formats=["npz"])
    assert list(records()[0]) == ["input_ids", "labels", "position_ids"]


@pytest.mark.parametrize("rows", [{}, {"sequence_length": 128, "packing": "pad"}])
def test_the_trained_tokens_of_each_split_are_counted(config, rows):
    build(**config, **rows, validation=0.5)
    for split, totals in runs.manifest(Path("results"))["splits"].items():
        assert totals["other"]["trained"] == sum(id >= 0 for own in records(split) for id in own["labels"]) > 0


def test_a_conversation_is_on_one_side_whichever_turns_are_trained():
    chats = [chat(f"Question {n}?", "No.", "Sure?", "Yes.")["messages"] for n in range(30)]
    put("whole.jsonl", [{"messages": own} for own in chats])
    put("last.jsonl", [{"prompt": own[:3], "completion": own[3:]} for own in chats])
    build(input=["whole.jsonl", "last.jsonl"], tokenizer=model(), chat=True, validation=0.5)
    assert set(texts()).isdisjoint(texts("validation")) and len(texts()) + len(texts("validation")) == 60


def test_columns_without_the_mask_are_refused(config):
    ids_alone = {"columns": ["tokens"], "formats": ["megatron"]}
    assert "no place for the mask of the source data" in refusal(**config, **ids_alone)
    build(**config | {"chat": {"train_on": "all"}}, **ids_alone)
    assert len(records()) == 11 and Path("results/train/megatron").is_dir()
