"""What the commands print for other programs and for a narrow terminal."""

import json
import subprocess
from argparse import ArgumentParser
from pathlib import Path

import pytest
from stage_runs import build

import runs
from shardsmith.cli.commands import completion, inspect, verify


@pytest.fixture
def call(capsys):
    def call(command, *arguments, ok=True):
        capsys.readouterr()
        assert command.main(ArgumentParser(), list(arguments)) == ok
        return capsys.readouterr().out

    return call


def test_inspect_and_verify(call, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    sources = [f"a_rather_long_name_{number}" for number in range(5)]
    for seed, name in enumerate(sources):
        runs.write(Path(f"{name}.jsonl"), runs.jsonl(runs.texts(2, seed) * 2) + b'{broken\n{"text": 1}\n')
    build(input=[f"{name}.jsonl" for name in sources], tokenizer="none", dedup=True, on_error="skip")
    shown = call(inspect, "results")
    assert max(map(len, shown.splitlines())) <= 80 and all(f"train/{name}" in shown for name in sources)
    assert json.loads(call(inspect, "results", "--json"))["splits"] == runs.manifest(Path("results"))["splits"]

    file = f"{sources[0]}.jsonl"
    assert call(inspect, "results", "--dropped", "invalid").startswith(f"{file}, line 5\tinvalid\tbroken JSON")
    invalid, copies = (
        list(map(json.loads, call(inspect, "results", "--dropped", reason, "--json").splitlines()))
        for reason in ("invalid", "duplicate")
    )
    assert invalid and all(own["problem"] for own in invalid)
    assert copies[0] == {"file": file, "line": 3, "reason": "duplicate"}

    assert json.loads(call(verify, "results", "--json"))["sound"]
    (shard := next(Path("results").glob("train/parquet/*"))).unlink()
    found = json.loads(call(verify, "results", "--json", ok=False))
    assert not found["sound"] and found["faults"] == [{"path": f"train/parquet/{shard.name}", "problem": "missing"}]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ver", "verify"), ("inspect --j", "--json"), ("init --for megat", "megatron"), ("verify res", "results")],
)
def test_bash_completes(call, typed, offered):
    Path("results").mkdir()
    Path("script").write_text(call(completion, "bash"))
    words = f"COMP_WORDS=(shardsmith {typed}); COMP_CWORD={len(typed.split())}"
    code = f'. ./script; {words}; _shtab_shardsmith; echo "${{COMPREPLY[@]}}"'
    assert offered in subprocess.run(["bash", "-c", code], capture_output=True, text=True).stdout.split()
