"""For each trainer and each kind of data that it takes, `init --for` gives a run that prints its call."""

import re
from pathlib import Path

import pytest
import yaml
from PIL import Image
from stage_runs import build, put

import runs
from shardsmith import trainers
from shardsmith.cli.survey.proposal import propose

MANUAL = (runs.ROOT / "docs/trainers.md").read_text()
RECORDS = {
    "text": lambda text: {"text": text},
    "examples": lambda text: {"messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": text}]},
    "pairs": lambda text: {"prompt": [{"role": "user", "content": "Q"}], "chosen": text, "rejected": "No"},
    "labelled answers": lambda text: {"prompt": "Q", "completion": text, "label": len(text) % 2 == 0},
    "prompts": lambda text: {"problem": text},
}
# modded-nanogpt needs ten million tokens for its call, and has a test of its own.
NAMES = [name for name in trainers.TRAINERS if name != "modded-nanogpt"]


def lines_without_numbers(text):
    return {re.sub(r"\b\d+\b", "N", line.strip()) for line in text.splitlines()}


@pytest.mark.parametrize("name", NAMES)
def test_the_manual_has_the_call_that_the_run_prints(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    trainer = trainers.TRAINERS[name]
    if kind := next((kind for kind in ("examples", *RECORDS) if kind in trainer.keys), None):
        put("data/a.jsonl", map(RECORDS[kind], runs.texts(1500 if kind == "text" else 200)))
    else:
        Path("data/cats").mkdir(parents=True)
        Image.new("RGB", (4, 4)).save("data/cats/a.png")
    build(**yaml.safe_load(propose("data", Path("config.yaml"), name)))
    call = trainers.calls(trainers.Output("results", runs.manifest(Path("results"))))[trainer.title]
    needs_validation = {line for line in lines_without_numbers(call) if "--valid-data-path" in line}
    assert lines_without_numbers(call) - needs_validation <= lines_without_numbers(MANUAL)
    assert f"`{name}`" in MANUAL and " Set `" not in capsys.readouterr().err
