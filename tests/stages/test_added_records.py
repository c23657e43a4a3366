"""A step may give several records for one."""

import json
from pathlib import Path

import pytest
from stage_runs import build, lines, put, records, refusal, texts

import runs
import shardsmith
from shardsmith.cli.terminal import summary
from shardsmith.dataset import checks
from shardsmith.storage.locations import at

CODE = """
import pyarrow as pa
import pyarrow.compute as pc


def split(batch, at):
    pieces = pc.split_pattern(batch["text"], at)
    return batch.take(pc.list_parent_indices(pieces)).set_column(0, "text", pieces.flatten())
"""
PLUGIN = """
from dataclasses import dataclass

import numpy as np

from shardsmith.extend import RecordStep, register


@register("twice")
@dataclass(frozen=True)
class Twice(RecordStep):
    adds_records = True

    def apply(self, blocks, context):
        return (block.take(np.arange(len(block)).repeat(2)) for block in blocks)
"""


def split(at):
    return {"transform": {"call": "cut.py:split", "with": {"at": at}}}


def account(split="train"):
    found = runs.manifest(Path("results"))["splits"][split]
    return found["read"], found["added"], found["documents"], found["dropped"]


@pytest.fixture(autouse=True)
def code():
    Path("cut.py").write_text(CODE)


def test_later_steps_judge_each_new_record_by_itself(model):
    long, other = (text.replace("\n", " ") for text in ("".join(runs.texts(20, seed)) for seed in (1, 2)))
    pages = ["skipped", "one|two|menu", "menu|three,four|no", f"{long}|{other}|{long} more", "five"]
    put("data/a.jsonl", [{"text": text} for text in pages])
    steps = [
        {"where": "text != 'skipped'"},
        split("|"),
        "dedup",
        split(","),
        {"where": "text != 'no'"},
        {"dedup": "near"},
    ]
    build(steps=steps, tokenizer=model, keep=["text"], shuffle=1)
    found = dict(zip((record["text"] for record in records()), lines(), strict=True))
    assert found == {"one": [2], "two": [2], "menu": [2], "three": [3], "four": [3], long: [4], other: [4], "five": [5]}
    assert account() == (5, 7, 8, {"where": 2, "duplicate": 1, "near_duplicate": 1})
    assert shardsmith.open("results").index["added"].sum() == 7
    assert not checks.check(at("results")).faults
    assert "; read 5, added 7; dropped" in summary.totals(Path("results"))[0]
    assert "with 7 added by steps" in (page := Path("results/report.html").read_text()) and "<th>Added</th>" in page
    shown = runs.command(Path.cwd(), [runs.SHARDSMITH[0], "inspect", "results", "--dropped", "where"]).text
    assert "a.jsonl, line 1" in shown and "a.jsonl, line 3" in shown


@pytest.mark.parametrize("dedup", [False, True])
def test_the_records_of_one_parent_stay_on_one_side(dedup):
    pages = ["|".join(f"{page} {piece} {'x' * 200}" for piece in range(1 + page % 3)) for page in range(300)]
    put("data/a.jsonl", [{"text": text, "page": number} for number, text in enumerate(pages)])
    config = {"steps": [split("|")], "tokenizer": "none", "validation": 0.3, "dedup": dedup}
    assert build(4, **config)["transform"] == 4
    sides = {side: [record["page"] for record in records(side)] for side in ("train", "validation")}
    assert set(sides["train"]).isdisjoint(sides["validation"]) and 60 < len(set(sides["validation"])) < 120
    for side, found in sides.items():
        assert account(side) == (len(set(found)), len(found) - len(set(found)), len(found), {})
        assert lines(side)[::20] == [[page + 1] for page in found[::20]]
    assert sum(map(len, sides.values())) == 600


@pytest.mark.parametrize("tokenizes", [False, True])
def test_train_loses_its_copies_of_the_held_out_records_of_other_parents(model, tokenizes):
    for file in range(2):
        put(f"data/{file}.jsonl", [{"text": f"page {file} {page}|menu {page % 20}"} for page in range(40)])
    build(steps=[split("|")], tokenizer=model if tokenizes else "none", validation=0.2, shard_size=1000)
    train, held = (texts(side) if tokenizes else [r["text"] for r in records(side)] for side in ("train", "validation"))
    assert set(train).isdisjoint(held) and len({*train, *held}) == 100
    assert max(map(train.count, train)) == 4  # Other repeats stay, as there is no dedup.
    pages = len(held) // 2
    assert account("validation") == (pages, pages, len(held), {})
    assert account() == (80 - pages, 80 - pages, len(train), {"duplicate": 160 - len(train) - len(held)})


def test_a_plugins_step_may_add_records_to_a_mixture(model):
    Path("plugin.py").write_text(PLUGIN)
    put("data/a.jsonl", [{"text": "the ferry"}, {"text": "the fog"}])
    put("data/b.jsonl", [{"text": "the gulls"}])
    sources = [{"path": "data/a.jsonl", "steps": ["twice"], "weight": 4}, {"path": "data/b.jsonl", "weight": 1}]
    build(plugins="plugin.py", input=sources, tokenizer=model)
    read, added, written, dropped = account()
    assert (read, added) == (3, 2) and read + added == written + sum(dropped.values())
    assert texts().count("the ferry") + texts().count("the fog") >= 3
    assert json.loads(Path("results/manifest.json").read_text())["splits"]["train"]["sources"]["a"]["added"] == 2


def test_a_later_run_does_not_hold_out_pieces_of_documents(model):
    put("data/a.jsonl", [{"text": f"first {number}|second {number}"} for number in range(40)])
    cleaning = {"steps": [split("|")], "tokenizer": "none", "formats": ["jsonl"], "output": "clean"}
    build(**cleaning)
    assert "Set it where that data set is made" in refusal(input="clean", tokenizer=model, validation=0.5)
    build(input="clean/train/jsonl", tokenizer=model, validation=0.5, output="pieces")
    assert "transform" not in build(**cleaning, validation=0.5)
    build(input="clean", tokenizer=model)
    train, held_out = ({text.split()[1] for text in texts(name)} for name in ("train", "validation"))
    assert train and held_out and not train & held_out
