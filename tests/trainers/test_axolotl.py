"""The layout that the loader and the collator of Axolotl 0.19.0 accept."""

import pytest
from sequence_cases import MARKED, RECORDS, load_from_disk, marked, settings

import runs
from stage_fixtures import folder  # noqa: F401

AS_IT_IS = {"skip_prepare_dataset": True, "sample_packing": False}


def entry(path):
    return [{"path": path, "split": "train", "type": None}]


def test_examples_and_text_have_exactly_its_three_columns():
    calls = [
        settings("axolotl", "examples", RECORDS, "chats"),
        settings("axolotl", "examples", RECORDS, "padded", sequence_length=128, packing="pad"),
        settings("axolotl", "text", [{"text": "One ferry."}, {"text": "Two gulls."}], "texts"),
    ]
    assert calls == [{"datasets": entry(f"{name}/train"), **AS_IT_IS} for name in ("chats", "padded", "texts")]
    chats, padded, texts = load_from_disk(*(call["datasets"][0]["path"] for call in calls))
    assert list(chats[0]) == list(texts[0]) == ["input_ids", "attention_mask", "labels"]
    assert sorted(map(marked, chats)) == sorted(map(marked, padded)) == MARKED
    assert list(map(marked, texts)) == ["[One ferry.<|im_end|>Two gulls.<|im_end|>]"]


@pytest.mark.parametrize(("format", "within"), [("arrow", ""), ("parquet", "/parquet")])
def test_the_validation_split_is_its_test_data(format, within):
    call = settings("axolotl", "text", [{"text": text} for text in runs.texts(20)], validation=0.5, formats=[format])
    paths = {"datasets": entry(f"results/train{within}"), "test_datasets": entry(f"results/validation{within}")}
    assert call == paths | AS_IT_IS


@pytest.mark.parametrize(
    "changes",
    [
        {"formats": ["mds"]},
        {"columns": ["input_ids", "labels"]},
        {"columns": {"input_ids": "input_ids", "attention_mask": "attention_mask", "labels": "loss_mask"}},
        {"sequence_length": 256},
    ],
)
def test_there_is_no_call_for_what_it_would_refuse_or_misread(changes):
    assert settings("axolotl", "examples", RECORDS, **changes) is None
