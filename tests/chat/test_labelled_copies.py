"""`dedup: near` on answers that are labelled good or bad."""

import pytest
from stage_runs import build, put, records, totals

import runs


@pytest.mark.parametrize("config", [{"chat": True}, {"prompt": "prompt", "completion": "completion"}])
def test_a_good_and_a_bad_answer_to_a_long_prompt_are_no_near_copies(config):
    long = " ".join(runs.texts(20))
    answers = [("Yes", True), ("No", False), ("Yes, it is", True), ("No, it is not", False)]
    put("data/a.jsonl", [{"prompt": long, "completion": text, "label": label} for text, label in answers])
    build(**config, tokenizer="none", dedup="near", columns=["prompt", "completion", "label"])
    assert [own["label"] for own in records()] == [True, False] and totals()[2] == {"near_duplicate": 2}
