"""A transform as a function or class with settings, and what planning does with it."""

import shutil
from pathlib import Path

import pytest
from stage_runs import build, failure, put, records, refusal, totals

import runs
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan

CODE = """
import os

import pyarrow as pa
import pyarrow.compute as pc


def log(*words):
    print(*words, file=open("calls", "a"))


def scaled(batch, factor, *, name="score"):
    log("scaled", len(batch))
    return batch.append_column(name, pc.multiply(batch["number"], factor))


class Scorer:
    def __init__(self, model, offset=0):
        log("made")
        self.weight = int(pa.OSFile(os.path.join(model, "weight") if os.path.isdir(model) else model).read()) + offset

    def __call__(self, batch):
        log("called", len(batch))
        return batch.append_column("score", pc.multiply(batch["number"], self.weight))


class OnGpu(Scorer):
    def __init__(self):
        raise RuntimeError("no CUDA device")
"""
SCORER = {"call": "edu.py:Scorer", "with": {"model": "model/weight"}}


@pytest.fixture(autouse=True)
def files():
    put("data/a.jsonl", [{"text": f"page {number % 150}", "number": number} for number in range(200)])
    Path("edu.py").write_text(CODE)
    runs.write(Path("model/weight"), b"2")


def calls():
    """Those since the last look."""
    found = Path("calls").read_text().splitlines() if Path("calls").exists() else []
    Path("calls").unlink(missing_ok=True)
    return found


def scores():
    return [record["score"] for record in records()][:3]


def test_a_function_gets_its_settings_in_steps_on_a_source_and_as_the_short_key():
    given = {"call": "edu.py:scaled", "with": {"factor": 3}}
    for config in (
        {"transform": given},
        {"steps": [{"transform": given}]},
        {"input": {"path": "data", "transform": given}},
    ):
        build(**config, tokenizer="none")
        assert records()[2] == {"text": "page 2", "number": 2, "score": 6}
    build(transform=given | {"with": {"factor": 4}}, tokenizer="none")
    assert scores() == [0, 4, 8]


def test_a_class_is_made_once_in_a_job():
    assert (
        build(1, transform=SCORER | {"adds": {"score": "int64"}}, tokenizer="none", shard_size="2KB")["transform"] == 1
    )
    made, *others = calls()
    assert made == "made" and len(others) > 2 and sum(int(line.removeprefix("called ")) for line in others) == 200


@pytest.mark.parametrize("model", ["model/weight", "model"])
def test_a_file_that_the_settings_name_is_a_dependency(model):
    config = {"transform": SCORER | {"with": {"model": model}}, "tokenizer": "none"}
    build(**config)
    assert scores() == [0, 2, 4] and not build(**config)
    Path("model/weight").write_text("10")
    build(**config)
    assert scores() == [0, 10, 20]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (SCORER | {"with": {"model": "m", "ofset": 1}}, "unknown setting `ofset`. Did you mean `offset`?"),
        (SCORER | {"with": {}, "adds": {}}, "missing a required argument: 'model'."),
        ({"call": "edu.py:scaled", "with": {"factor": 1, "batch": 2}}, "The settings are: factor, name."),
        (SCORER | {"resources": {"gpus": 1}}, "unknown key `gpus`. Did you mean `gpu`?"),
        (SCORER | {"resources": {"threads": 0}}, "resources.threads`: 0 will not do"),
        (SCORER | {"adds": {"score": "real"}}, "adds`: 'real' is no type"),
        ({"with": {}}, "call`: missing"),
        ({"call": "edu.py:OnGpu", "resources": {"gpu": 1}}, "no CUDA device\nIt was tried here to learn its columns"),
    ],
)
def test_a_wrong_setting_is_an_error_before_any_job(given, words):
    assert words in refusal(transform=given, tokenizer="none")
    assert words in refusal(steps=[{"transform": given}], tokenizer="none")


def test_declared_columns_need_no_trial_and_are_checked_in_the_job():
    steps = [{"transform": {"call": "edu.py:OnGpu", "adds": {"score": "float32"}}}, {"where": "score > 1"}]
    Plan(validate({"input": "data", "steps": steps, "tokenizer": "none", "formats": ["parquet"]})).complete()
    assert "no field `scor`" in refusal(steps=[steps[0], {"where": "scor > 1"}], tokenizer="none")
    message = failure(transform=SCORER | {"adds": {"quality": "int64"}}, tokenizer="none")
    assert "returned the columns text, number, score, but its input and `adds` give text, number, quality" in message


def test_a_declared_float_is_rounded_to_its_type():
    build(transform={"call": "edu.py:scaled", "with": {"factor": 0.1}, "adds": {"score": "float32"}}, tokenizer="none")
    assert scores()[1] == pytest.approx(0.1) != scores()[2] and scores()[1] != 0.1


def test_planning_runs_it_again_only_if_its_code_or_input_has_changed():
    def config(cut=10, name="double"):
        later = {"call": "edu.py:scaled", "with": {"factor": 2, "name": name}}
        steps = ["dedup", {"transform": SCORER}, {"where": f"score > {cut}"}, {"transform": later}]
        return {"input": "data", "formats": ["parquet"], "tokenizer": "none", "steps": steps}

    def planned(**changes):
        calls()
        Plan(validate(config(**changes))).complete()
        return {line.split()[0] for line in calls()}

    assert planned() == {"made", "called", "scaled"} and not Path("results").exists()
    build(**config())
    assert totals() == (200, 144, {"duplicate": 50, "where": 6})
    assert not planned()
    assert planned(cut=20) == planned(name="twice") == {"scaled"}
    shutil.copytree("results/.shardsmith/cache/trials", "trials")
    for path in Path("results/.shardsmith/cache/trials").iterdir():
        path.write_bytes(path.read_bytes()[:-20])
    assert "made" in planned()
    shutil.copytree("trials", "results/.shardsmith/cache/trials", dirs_exist_ok=True)
    Path("model/weight").write_text("30")
    assert "made" in planned()
    build(**config())
    put("data/a.jsonl", [{"text": "another page", "number": 100}])
    assert "made" in planned()


def test_columns_that_have_changed_unseen_are_learnt_anew_after_the_error(monkeypatch):
    Path("edu.py").write_text(CODE + "def named(batch):\n    return scaled(batch, 2, name=os.environ['NAME'])\n")
    monkeypatch.setenv("NAME", "first")
    build(transform="edu.py:named", tokenizer="none")
    monkeypatch.setenv("NAME", "score")
    shutil.rmtree("results/.shardsmith/cache/transform")
    assert "but for the first records text, number, first" in failure(transform="edu.py:named", tokenizer="none")
    build(transform="edu.py:named", tokenizer="none")
    assert scores() == [0, 2, 4]


def test_a_trial_after_dedup_sees_no_exact_copies():
    put("data/a.jsonl", [{"text": f"page {number % 7}", "number": number} for number in range(50)])
    build(steps=["dedup", {"transform": SCORER}], tokenizer="none")
    assert calls() == ["made", "called 7"] * 2
