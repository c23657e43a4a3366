"""Some benchmarks run to their end, through their own checks, on a tiny corpus. Their figures are not judged."""

import importlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import pytest
from sentencepiece import SentencePieceTrainer

import runs
import shardsmith

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
SEPARATOR = "<|endoftext|>"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks run on Linux only")


@pytest.fixture(scope="module")
def data(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("data")
    source = Path(sysconfig.get_path("stdlib"), "argparse.py").read_text("utf-8")
    texts = [text.strip() for text in source.split("\n\n") if text.strip()]
    (folder / "corpus.txt").write_text("".join(f"{text}\n{SEPARATOR}\n" for text in texts), "utf-8")
    (folder / "corpus.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    with (folder / "bpe.model").open("wb") as model:
        options: dict[str, Any] = {
            "model_type": "bpe",
            "vocab_size": 500,
            "user_defined_symbols": [SEPARATOR],
            "minloglevel": 2,
        }
        SentencePieceTrainer.train(sentence_iterator=iter(source.splitlines()), model_writer=model, **options)
    return folder


@pytest.mark.parametrize(
    ("module", "case", "scale"),
    [
        ("encoder", "bpe", "0.1"),
        ("workflow", "speed", "0.5"),
    ],
)
def test_case_reports_its_target_and_cleans_up(data: Path, module: str, case: str, scale: str) -> None:
    if case == "speed":
        runs.require(shutil.which("spm_encode"), "spm_encode")
    before = set(data.iterdir())
    command = [sys.executable, f"{BENCHMARKS / module}.py", case, f"--data={data}", f"--scale={scale}", "--repeat=1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r"ours .+, against .+, ratio .+, target .+: (met|MISSED)$", done.stdout)
    assert set(data.iterdir()) == before


@pytest.fixture
def load(monkeypatch: pytest.MonkeyPatch) -> Callable[[str], Any]:
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


def test_the_table_shows_the_figures_of_the_data_file(load: Callable[[str], Any]) -> None:
    page = load("page")
    text = page.PAGE.read_text("utf-8")
    assert page.measured()
    assert page.with_table(text) == text, "Run `python benchmarks/page.py`."


def test_every_figure_and_headline_has_a_case(load: Callable[[str], Any]) -> None:
    for case in {*load("figures").read(), *(line.case for line in load("page").HEADLINES)}:
        module, name = case.replace("-", "_").split()
        assert re.search(rf"main\(__doc__, \[.*\b{name}\b", (BENCHMARKS / f"{module}.py").read_text("utf-8")), case


@pytest.mark.parametrize(
    ("unit", "ratio", "verdict"), [("s", "4", "met"), ("MB", "4", "met"), ("MB/s", "0.25", "MISSED")]
)
def test_recording_replaces_one_case_with_ratios_that_are_above_one_where_we_are_better(
    load: Callable[[str], Any], monkeypatch: pytest.MonkeyPatch, tmp_path: Path, unit: str, ratio: str, verdict: str
) -> None:
    figures = load("figures")
    before = figures.read()
    monkeypatch.setattr(figures, "FILE", Path(shutil.copy(figures.FILE, tmp_path)))
    figures.record("encoder llama", [figures.Figure("work", 2, 8, unit, at_least=3)], rounds=7)
    after = figures.read()
    (row,) = after.pop("encoder llama")
    assert (row["ratio"], row["target"], row["rounds"]) == (ratio, f"at least 3×: {verdict}", "7")
    assert row["version"] == shardsmith.__version__
    assert after == {case: rows for case, rows in before.items() if case != "encoder llama"}


def test_a_race_syncs_the_output_but_no_cache(
    load: Callable[[str], Any], monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    harness, synced = load("harness"), []
    monkeypatch.setattr(os, "sync", lambda: None)
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(Path(f"/proc/self/fd/{descriptor}").resolve()))

    def rival(out: Path) -> Any:
        for folder in "train", ".shardsmith":
            (out / folder).mkdir()
            (out / folder / "ids").touch()
        return harness.Run(seconds=1, peak=0)

    assert harness.Bench(tmp_path, tmp_path, 0.001, 1).race({"ours": rival})["ours"].seconds > 1
    assert [path.parent.name for path in synced if path.name == "ids"] == ["train"]


def test_dealing_keeps_every_paragraph_and_adds_four_words_to_each_article(load: Callable[[str], Any]) -> None:
    articles = [
        {"url": str(number), "text": "\n\n".join(f"the {number} of {line}" for line in range(number))}
        for number in range(1, 20)
    ]
    dealt = list(load("corpora").deal(articles, random.Random(0)))
    plain = [re.subn(r" [A-Z][a-z]{7,11}?(?= |the )", "", article["text"]) for article in dealt]
    assert {count for _, count in plain} == {4}
    assert [article["url"] for article in dealt] == [article["url"] for article in articles]
    before, after = [article["text"].split("\n\n") for article in articles], [text.split("\n\n") for text, _ in plain]
    assert after != before
    assert list(map(len, after)) == list(map(len, before))
    assert sorted(chain(*after)) == sorted(chain(*before))
