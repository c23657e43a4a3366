"""What the rule files say of the way of the data is what real plans do."""

import gzip
import json
import re
from collections import defaultdict

import pytest
from layout_cases import png

import runs
from runs import ROOT, jsonl, texts, write
from shardsmith.core import serial
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.rules import LISTING, RULES
from shardsmith.orchestration.paths import CHECKPOINTS, SIZES
from shardsmith.pipeline import job_main
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan

HOST = """
import inspect, json

module shards:
    snakefile: {snakefile!r}
    config: {{"input": "a.jsonl", "tokenizer": "none"}}

use rule * from shards

def describe(parsed):
    functions = [getattr(file._file, "callable", None) for file in parsed.input if hasattr(file, "_file")]
    named = [function for function in functions if getattr(function, "__name__", "") == "named_inputs"]
    inputs = inspect.getclosurevars(named[0]).nonlocals["rules"] if named else {{}}
    is_local = parsed.name in workflow._localrules and parsed.group is None
    return {{"sentence": parsed.docstring, "is_local": is_local, "inputs": inputs}}

described = {{parsed.name: describe(parsed) for parsed in workflow.rules}}
with open("rules.json", "w") as file:
    json.dump(described, file)

# A rule that is picked by name, and one that is changed, need the template as well.
module picked:
    snakefile: {snakefile!r}
    config: {{"input": "a.jsonl", "tokenizer": "none", "output": "picked"}}

use rule pack, index from picked as picked_*

use rule encode from picked as my_encode with:
    priority: 7

assert workflow.get_rule("my_encode").priority == 7 and rules.picked_pack.output[0].startswith("picked/")
assert {{parsed.name for parsed in workflow.rules}} - set(described) == {{"picked_pack", "picked_index", "my_encode"}}
"""
PLUGIN = """
from dataclasses import dataclass

from shardsmith.engine.corpus_step import CorpusStep
from shardsmith.engine.step import RecordStep
from shardsmith.steps import register

@register("costly")
@dataclass(frozen=True)
class Costly(RecordStep):
    is_costly = True

    def apply(self, blocks, context):
        return blocks

@register("whole")
@dataclass(frozen=True)
class Whole(CorpusStep):
    gather = decide = verdicts = print  # It is only planned.
"""
CURATED = {"transform": "tidy.py:tidy", "filters": ["c4"], "dedup": "near", "decontaminate": ["b.jsonl"]}
MIXTURE = [{"path": "a.jsonl", "weight": 2}, {"path": "many", "weight": 1}]
HUB_MODEL = "owner/name/lid.bin"  # It is only planned.
CONFIGS = [
    {**CURATED, "input": MIXTURE, "tokenizer": {"train": "byte-bpe"}, "shuffle": True, "max_length": 50},
    {**CURATED, "tokenizer": "openai-community/gpt2", "validation": 0.1},
    {**CURATED, "tokenizer": "none", "formats": ["lmdb"], "lmdb": {"merge": True}},
    {"steps": [{"dedup": "near"}, {"decontaminate": ["b.jsonl"]}, {"transform": "tidy.py:tidy"}, "c4"]},
    {"steps": [{"dedup": {"near": 0.8, "against": "b.jsonl"}}, {"dedup": {"by": "text"}}], "validation": 0.1},
    {"plugins": ["plugin.py"], "steps": ["costly", "whole", "costly"]},
    {"input": "chats.jsonl", "chat": True, "tokenizer": "none", "formats": ["parquet"], "dedup": True},
    {"input": "archives/0.jsonl.gz", "shard_size": "5KB"},
    {"steps": [{"urls": {"block": "many/0.txt", "field": "text"}}]},
    {"steps": [{"language": {"keep": "en", "model": HUB_MODEL}}, {"score": {"model": HUB_MODEL, "label": "en"}}]},
    {"steps": [{"score": {"like": "b.jsonl"}}]},
    {"steps": ["c4", "extract", "c4"]},
    {"input": "a.png", "tokenizer": "none", "formats": ["lmdb"], "steps": ["image", "image"]},
    {"input": "archives", "shard_size": "5KB"},
    {"input": "many", "decontaminate": [{"path": "many"}]},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    write(folder / "a.jsonl", jsonl(texts(50)))
    write(folder / "b.jsonl", jsonl(texts(5, 1)))
    for number, text in enumerate(texts(40, 2)):
        write(folder / f"many/{number}.txt", text.encode())
    for number in range(3):
        write(folder / f"archives/{number}.jsonl.gz", gzip.compress(jsonl(texts(300, number))))
    messages = [{"role": "user", "content": "When?"}, {"role": "assistant", "content": "At nine."}]
    write(folder / "chats.jsonl", json.dumps({"messages": messages}).encode())
    write(folder / "a.png", png(0))
    write(folder / "tidy.py", b"def tidy(batch):\n    return batch\n")
    write(folder / "plugin.py", PLUGIN.encode())
    return folder


@pytest.fixture(scope="module")
def described(folder):
    """The rules as Snakemake has parsed them, for a workflow that uses ours as a module."""
    (folder / "Snakefile").write_text(HOST.format(snakefile=str(ROOT / "workflow/Snakefile")))
    runs.command(folder, [runs.SNAKEMAKE[0], "--list-rules"])
    return json.loads((folder / "rules.json").read_text())


def feeds(config):
    """Yield each rule of a config's plan with each rule that feeds it."""
    plan = Plan(validate(config))
    yield from ((SIZES, plan.jobs.feeding_rule(path)) for path in plan.input.unmeasured)
    for job in list(plan.jobs.by_id.values()) if plan.input.unmeasured else ():
        if plan.cache.path(job.file()) in plan.input.unmeasured:
            message = serial.loads(plan.jobs.message(job.id))
            job_main.run(JobContext(job.rule, job.name, message["output"]), message["spec"])
    plan.complete()
    for job in plan.jobs.by_id.values():
        if job.rule != LISTING.name:
            yield from ((job.rule, plan.jobs.feeding_rule(name)) for name in job.inputs)


def test_every_rule_is_declared_has_a_sentence_and_is_in_the_manual(described):
    assert set(described) == {*RULES, *CHECKPOINTS, "all"}
    assert all(re.fullmatch(r"[A-Z].+\.", rule["sentence"]) for rule in described.values())
    assert {name for name in RULES if described[name]["is_local"]} == {
        name for name, rule in RULES.items() if rule.seconds is None
    }
    table = (ROOT / "docs/reuse.md").read_text().partition("\n## Rules\n")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| .*? \| (.*?) \|", table, re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", " ".join(cells))) == sorted(described)


def test_the_inputs_that_the_rules_name_are_those_of_real_plans(described, folder, monkeypatch, model):
    monkeypatch.chdir(folder)
    real = defaultdict(set)
    for number, config in enumerate(CONFIGS):
        for rule, feeder in feeds({"input": "a.jsonl", "tokenizer": model, "output": f"out/{number}", **config}):
            real[rule].add(feeder)

    step_before = set(described["pack"]["inputs"]["records"])
    for rule, description in described.items():
        named = {
            name: {rules} if isinstance(rules, str) else set(rules) for name, rules in description["inputs"].items()
        }
        assert real[rule] <= set().union(*named.values()), f"{rule} has an input that its rule file does not name"
        for name, feeders in named.items():
            assert feeders & real[rule] if name == "records" else feeders <= real[rule], (rule, name)
    assert step_before <= set().union(*(real[rule] for rule in described if "records" in described[rule]["inputs"]))
