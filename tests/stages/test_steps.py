"""`steps`: they apply in the user's order, and a mistake in them is an error before any job."""

import argparse
import subprocess
import sys
from pathlib import Path

import pytest
from curation_cases import prose
from stage_runs import build, put, records, refusal, texts, tokenized, totals

import runs
from shardsmith.cli.commands import inspect
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan

LOWER = """import pyarrow.compute as pc

def lower(batch):
    return batch.set_column(batch.schema.get_field_index("text"), "text", pc.utf8_lower(batch["text"]))

def sized(batch):
    return batch.append_column("size", pc.utf8_length(batch["text"]))
"""


@pytest.fixture(autouse=True)
def files():
    Path("mine.py").write_text(LOWER)
    put("data/a.jsonl", [{"text": text, "n": n} for n, text in enumerate(["One", "one", "Two", "Two", "Three"])])


@pytest.mark.parametrize("tokenizes", [False, True])
@pytest.mark.parametrize(
    ("steps", "left"),
    [
        ([{"transform": "mine.py:lower"}, "dedup"], ["one", "two", "three"]),
        (["dedup", {"transform": "mine.py:lower"}], ["one", "one", "two", "three"]),
        (["dedup", {"transform": "mine.py:lower"}, "dedup"], ["one", "two", "three"]),
        ([{"where": "n != 2"}, "dedup"], ["One", "one", "Two", "Three"]),
        (["dedup", {"where": "n != 2"}], ["One", "one", "Three"]),
        ([{"transform": "mine.py:sized"}, {"where": "size > 3"}], ["Three"]),
        ([{"length": {"min_chars": 3}}, {"length": {"max_chars": 3}}], ["One", "one", "Two", "Two"]),
    ],
)
def test_the_order_is_the_users(steps, left, tokenizes, model):
    build(steps=steps, tokenizer=model if tokenizes else "none")
    assert (texts() if tokenizes else [record["text"] for record in records()]) == left
    read, written, dropped = totals()
    assert (read, written, sum(dropped.values())) == (5, len(left), 5 - len(left))


def test_a_sources_steps_come_first_and_see_that_source_alone(model):
    put("more/a.jsonl", [{"text": text} for text in ("One", "Four", "Four")])
    config = {"input": ["data", {"path": "more", "steps": ["dedup"]}], "steps": [{"length": {"max_chars": 4}}]}
    build(**config, tokenizer=model)
    assert texts() == ["One", "one", "Two", "Two", "One", "Four"]
    described = Plan(validate(config | {"tokenizer": model, "dedup": "near"})).describe_steps()
    expected = ["dedup (for more)", "length: max_chars 4", f"tokenize: {model}", "dedup: near 0.8", "write: npz"]
    assert list(described) == expected


def test_the_keys_give_the_bytes_of_the_steps_that_they_are_short_for(model):
    put("data/a.jsonl", [{"text": prose(n % 40) if n % 7 else "Short.", "n": n} for n in range(60)])
    put("items.jsonl", [{"text": prose(1)}])
    keys = {"where": "n != 3", "transform": "mine.py:sized", "filters": ["fineweb"], "decontaminate": "items.jsonl"}
    build(**keys, dedup="near", tokenizer=model, validation=0.3)
    steps = ["fineweb" if key == "filters" else {key: value} for key, value in keys.items()]
    build(steps=[*steps, {"dedup": "near"}], tokenizer=model, validation=0.3, output="other")
    shards = [{k: v for k, v in runs.digests(Path(name)).items() if "/parquet/" in k} for name in ("results", "other")]
    assert shards[0] == shards[1] and len(shards[0]) == 2 and len(totals()[2]) >= 4


def test_inspect_shows_a_dropped_text_as_the_step_saw_it(model, capsys):
    long = "ferry " * 400
    put("data/b.jsonl", [{"text": text, "n": 9} for text in ("É" * 400, long, long, "A\x1b[2J\nB")])
    build(steps=[{"transform": "mine.py:lower"}, {"where": "' ' in text or n < 9"}, "dedup"], tokenizer=model)

    def shown(reason):
        capsys.readouterr()
        inspect.main(argparse.ArgumentParser(), ["results", "--dropped", reason, "--text"])
        return [line.strip() for line in capsys.readouterr().out.splitlines()]

    assert shown("where") == [
        "data/b.jsonl, line 1\twhere",
        "é" * 300 + "…",
        "data/b.jsonl, line 4\twhere",
        r"a\x1b[2j",
        "b",
    ]
    *short, cut = shown("duplicate")[1::2]
    assert short == ["one", "two"] and cut.endswith("…") and len(cut) > 100 and long.startswith(cut[:-1])


def test_a_change_redoes_no_earlier_step(model):
    def ran(cut, last):
        steps = [{"length": {"min_chars": 3}}, "dedup", {"transform": "mine.py:sized"}, {"where": cut}, last]
        return set(build(steps=steps, tokenizer=model)) - {"pack", "index"}

    assert {"filtering", "hash", "dedup", "transform", "encode"} <= ran("size > 0", "dedup")
    assert not {"filtering", "transform"} & ran("size > 3", "dedup") and texts() == ["Three"]
    before = tokenized()
    assert not {"filtering", "transform"} & ran("size > 3", {"dedup": "near"}) and tokenized() == before


@pytest.mark.parametrize(
    ("steps", "problems"),
    [
        (["finweb"], ["unknown step `finweb`. Did you mean `fineweb`?"]),
        (["zzz"], ["The steps are: where, extract, image, transform, fineweb"]),
        ([{"length": {"min_char": 1}}], ["the step `length`", "Did you mean `min_chars`?"]),
        ([{"fineweb": None, "dedup": True}], ["Each item is one step"]),
        ([{"filters": ["fineweb"]}], ["List each filter as a step"]),
        (["shuffle"], ["Move it to the top level"]),
        ([{"dedup": {"against": "nowhere"}}], ["`dedup: against`: no data set or data file matches nowhere"]),
        (["where"], ["the step `where`"]),
        ([{"dedup": False}], ["Leave the step out"]),
        ([{"where": "size > 3"}, {"transform": "mine.py:sized"}], ["`size`", "text, n"]),
        ([{"transform": "mine.py:sized"}, {"where": "sise > 3"}], ["`sise`", "text, n, size"]),
    ],
)
def test_a_mistake_is_an_error_before_any_job(steps, problems, model):
    message = refusal(steps=steps, tokenizer=model)
    assert all(problem in message for problem in problems), message


@pytest.mark.parametrize("field", ["kind", "n"])
def test_dedup_without_a_text_compares_the_stored_columns_whatever_a_later_step_reads(field):
    put("data/a.jsonl", [{"kind": n % 3, "n": n} for n in range(30)])
    build(steps=["dedup", {"where": f"{field} >= 0"}], tokenizer="none", columns=["kind"])
    assert records() == [{"kind": kind} for kind in range(3)]


def test_a_new_cut_by_a_stored_field_redoes_no_earlier_filter(model):
    put("data/a.jsonl", [{"text": "the fog", "url": "a", "n": n} for n in range(5)])
    config, length = {"tokenizer": model, "keep": ["url", "n"]}, {"length": {"min_chars": 2}}
    assert build(steps=[length], **config)["filtering"] == 1
    assert build(steps=[length, {"where": "n > 2"}], **config)["filtering"] == 0
    assert [record["n"] for record in records()] == [3, 4]


def test_no_job_pays_for_importing_the_configs_checks(model):
    put("items.jsonl", [{"text": prose(1)}])
    steps = ["fineweb", {"decontaminate": "items.jsonl"}, {"dedup": "near"}]
    rest = {"validation": 0.1, "token_budget": 100, "sequence_length": 8}
    plan = Plan(validate({"input": "data", "tokenizer": model, "steps": steps, **rest}))
    plan.complete()
    code = "import sys; from shardsmith.core import serial; [*map(serial.loads, sys.stdin)]; print(*sys.modules)"
    messages = "\n".join(map(plan.jobs.message, plan.jobs.by_id))
    modules = subprocess.check_output([sys.executable, "-c", code], input=messages, text=True).split()
    assert "shardsmith.steps.hold_out" in modules and "pydantic" not in modules
