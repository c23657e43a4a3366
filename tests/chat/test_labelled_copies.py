"""`dedup: near` on examples that share a long prompt."""

from pathlib import Path

import pytest
from stage_runs import build, put, records, totals

import runs

LONG = " ".join(runs.texts(20))


@pytest.mark.parametrize("config", [{"chat": True}, {"prompt": "prompt", "completion": "completion"}])
def test_other_answers_and_other_labels_make_no_near_copies(config):
    answers = [("Yes", True), ("yes", False), ("No", True), ("a < b", True), ("a > b", True), ("yes.", True)]
    given = [{"prompt": LONG, "completion": text, "label": label} for text, label in answers]
    put("data/a.jsonl", [*given, given[1] | {"prompt": f"Now {LONG}"}])
    build(**config, tokenizer="none", dedup="near", columns=["prompt", "completion", "label"])
    assert [record["label"] for record in records()] == [True, False, True, True, True]
    assert totals()[2] == {"near_duplicate": 2}


@pytest.mark.parametrize("keys", [{"chat": True}, {"prompt": "prompt"}, {}], ids=["chat", "plain", "no prompt"])
def test_pairs_with_other_answers_are_no_near_copies(keys):
    answers = [(LONG, "One", "Two"), (LONG, "Three", "Two"), (LONG, "Two", "One"), (f"Now {LONG}", "One", "Two")]
    start = "" if keys else "{} "
    pairs = [(prompt, start.format(prompt) + good, start.format(prompt) + bad) for prompt, good, bad in answers]
    put("data/a.jsonl", [dict(zip(("prompt", "chosen", "rejected"), pair, strict=True)) for pair in pairs])
    keys = keys if "chat" in keys else keys | {"completion": {"chosen": "chosen", "rejected": "rejected"}}
    build(**keys, tokenizer="none" if "chat" in keys else runs.train(Path("sp.model"), vocab_size=100), dedup="near")
    assert totals() == (4, 3, {"near_duplicate": 1})
