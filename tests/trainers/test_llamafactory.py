"""The layout that the loader and the collators of LlamaFactory 0.9.5 accept."""

from pathlib import Path

import pytest
from sequence_cases import MARKED, RECORDS, SYSTEM, asking, load_from_disk, marked, settings

import runs
from shardsmith import trainers
from stage_fixtures import folder  # noqa: F401

PAIR = {"prompt": "Sky?", "chosen": "Blue.", "rejected": "Green, I fear."}
WHOLE = [f"{side}_{kind}" for side in ("chosen", "rejected") for kind in ("input_ids", "attention_mask", "labels")]


def test_examples_pairs_and_text_are_dataset_dicts_of_whole_sequences():
    calls = [
        settings("llamafactory", "examples", RECORDS, "chats"),
        settings("llamafactory", "pairs", [PAIR], "pairs"),
        settings("llamafactory", "text", [{"text": "One ferry."}, {"text": "Two gulls."}], "texts"),
    ]
    assert calls == [
        {"stage": stage, "tokenized_path": path, "dataset": "unused"}
        for stage, path in [("sft", "chats"), ("dpo", "pairs"), ("sft", "texts")]
    ]
    chats, pairs, texts = (own["train"] for own in load_from_disk(*(call["tokenized_path"] for call in calls)))
    assert list(chats[0]) == list(texts[0]) == ["input_ids", "attention_mask", "labels"]
    assert sorted(map(marked, chats)) == MARKED
    [pair] = pairs
    assert list(pair) == [*WHOLE, "images", "videos", "audios"]
    assert [pair[name] for name in ("images", "videos", "audios")] == [None] * 3
    for side in "chosen", "rejected":
        assert marked(pair, f"{side}_") == f"{SYSTEM}{asking('Sky?')}[{PAIR[side]}<|im_end|>\n]"
    assert list(map(marked, texts)) == ["[One ferry.<|im_end|>Two gulls.<|im_end|>]"]


def test_a_validation_split_is_named_and_a_bucket_is_copied_first():
    records = [{"text": text} for text in runs.texts(20)]
    assert settings("llamafactory", "text", records, validation=0.5)["eval_dataset"] == "unused"
    call = trainers.calls(trainers.Output("s3://bucket/set", runs.manifest(Path("results"))))["LlamaFactory"]
    assert call.startswith('# First: aws s3 sync s3://bucket/set results\nstage: sft\ntokenized_path: "results"\n')


@pytest.mark.parametrize(
    ("holds", "changes"),
    [
        ("examples", {"formats": ["parquet"]}),
        ("examples", {"columns": ["input_ids", "labels"]}),
        ("examples", {"keep": ["id"]}),
        ("examples", {"sequence_length": 256, "packing": "best-fit"}),
        ("pairs", {"columns": WHOLE}),
    ],
)
def test_there_is_no_call_for_what_it_would_refuse_or_misread(holds, changes):
    record = PAIR if holds == "pairs" else RECORDS[0]
    assert settings("llamafactory", holds, [{**record, "id": 1}], **changes) is None
