"""A call is printed only for an output that it reads rightly."""

from pathlib import Path

import pytest
from sequence_cases import RECORDS, model
from stage_runs import build, put

import runs
from shardsmith import trainers

LABELLED = [record | {"label": bool(number)} for number, record in enumerate(RECORDS)]
MESSAGES = {"tokenizer": "none", "chat": True}
ROWS = {"chat": True, "sequence_length": 200}


@pytest.mark.parametrize(
    ("records", "config", "titles"),
    [
        (LABELLED, MESSAGES, ["TRL's KTO"]),
        (LABELLED, {**MESSAGES, "columns": ["messages", "label"]}, []),
        (LABELLED, {**MESSAGES, "columns": {"prompt": "prompt", "completion": "completion", "good": "label"}}, []),
        (LABELLED, {**MESSAGES, "columns": ["prompt", "solution", "label"]}, []),
        (LABELLED, {"chat": True, "keep": ["label"]}, []),
        ([{"prompt": "Q", "tools": [{"name": "add", "parameters": {}}]}], MESSAGES, []),
        (RECORDS, {**ROWS, "columns": ["input_ids", "labels"]}, []),
        (RECORDS, {**ROWS, "columns": ["input_ids", "labels", "seq_lengths"]}, ["TRL"]),
        (RECORDS, {**ROWS, "columns": ["input_ids", "labels"], "packing": "pad"}, ["transformers", "TRL"]),
        (
            RECORDS,
            {"chat": True, "formats": ["olmo"], "columns": {"ids": "tokens", "loss_mask": "shifted_loss_mask"}},
            [],
        ),
        ([{"a": "One", "b": "Two"}], {"text": ["a", "b"]}, []),
        ([{"text": "One", "labels": 1}], {"columns": ["input_ids"], "keep": ["labels"], "formats": ["parquet"]}, []),
    ],
)
def test_the_trainers_that_are_offered(records, config, titles, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put("data/a.jsonl", records)
    build(**{"tokenizer": str(model())} | config)
    assert list(trainers.calls(trainers.Output("results", runs.manifest(Path("results"))))) == titles
