"""Adds steps and a kind of input from outside the package, with the code and the configs of docs/extending.md."""

import re
from pathlib import Path

import pytest
import yaml
from manual_blocks import PLUGINS, blocks_of
from stage_runs import build, failure, put, records, refusal, texts, totals

import runs

CONFIGS = [yaml.safe_load(block.text) for block in blocks_of(PLUGINS) if block.language == "yaml"]
BODIES = [f"Page {number} über alles.\nIt has two lines." for number in range(300)]
PAGES = [
    *(f"Menü | Home\n{body}" for body in BODIES[:200]),
    *BODIES[200:],
    "Menü | Home\nOne line is left.",
    "Menü | Home\n",
    "A\n" * 1000 + "long one",
]


@pytest.fixture(autouse=True)
def plugins():
    """Each Python block goes into the file that the text before it has named last."""
    lines = PLUGINS.read_text().splitlines()
    for block in blocks_of(PLUGINS):
        if block.language == "python":
            with open(re.findall(r"`(\w+\.py)`", "\n".join(lines[: block.line]))[-1], "a") as file:
                file.write(block.text + "\n\n")
    put("data/web/a.jsonl", [{"text": text, "lines": "an input field of the same name"} for text in PAGES])


def edit(old, new):
    code = Path("house.py").read_text()
    assert old in code
    Path("house.py").write_text(code.replace(old, new))


def test_a_plain_npz_run_has_the_records_that_the_steps_leave(model, tmp_path):
    config = CONFIGS[0] | {"tokenizer": model, "shard_size": "8kB"}
    planned = runs.run(tmp_path, config, "-n").text
    assert re.search(r"common_headers: documents 3\n.*min_lines: lines 2\n.*where: lines < 1000\n.*tokenize", planned)
    runs.run(tmp_path)
    assert list(runs.manifest(Path("results"))["formats"]) == ["npz"]
    assert runs.ids("results") == runs.library_ids(model, BODIES)
    assert totals() == (303, 300, {"common_headers": 1, "min_lines": 1, "where": 1})
    assert re.search(
        "common_headers.*min_lines.*where", Path("results/report.html").read_text().split('id="funnel"')[1], re.S
    )
    listed = runs.command(tmp_path, [runs.BIN / "shardsmith", "inspect", "results", "--dropped", "min_lines"]).text
    assert "a.jsonl, line 301" in listed


def test_without_a_tokenizer_the_edit_and_the_column_are_stored():
    build(**CONFIGS[0] | {"tokenizer": "none"})
    assert records() == [{"text": body, "lines": 2} for body in BODIES]


def test_keep_names_a_steps_column_and_later_steps_see_the_cut_text(model):
    put("data/web/b.jsonl", [{"text": BODIES[0]}])
    build(**CONFIGS[0] | {"tokenizer": model, "keep": ["lines", "text"], "dedup": True})
    assert texts() == [record["text"] for record in records()] == BODIES
    assert {record["lines"] for record in records()} == {2} and totals()[2]["duplicate"] == 1


def test_a_step_gets_a_document_that_is_larger_than_a_part_whole(model):
    runs.write(Path("book.txt"), b"A line of a long book.\n" * 999 + b"The end.")
    build(plugins=["house.py"], input="book.txt", steps=[{"min_lines": 1000}], tokenizer=model, shard_size="4kB")
    assert totals() == (1, 1, {})


def test_a_costly_step_is_redone_only_for_its_own_changes(model):
    edit("    gives =", "    is_costly = True\n    gives =")
    config = CONFIGS[0] | {"tokenizer": model}
    assert {"gather", "decide", "process"} <= set(build(**config))
    later = config | {"steps": [*config["steps"][:2], {"where": "lines < 2000"}]}
    assert not {"gather", "decide", "process"} & set(build(**later)) and totals()[1] == 301
    edit("lines >= self.lines", "lines > self.lines")
    assert "process" in build(**later) and totals()[1] == 1


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        (["min_line"], "Did you mean `min_lines`?"),
        ([{"min_lines": {"line": 2}}], "Did you mean `lines`?"),
        ([{"min_lines": "many"}], "the step `min_lines`"),
    ],
)
def test_a_plugins_settings_are_checked(steps, problem):
    assert problem in refusal(plugins=["house.py"], steps=steps, tokenizer="none")


def test_a_plugin_does_not_serve_the_next_config():
    build(**CONFIGS[0] | {"tokenizer": "none", "output": "first"})
    assert "unknown step `min_lines`" in refusal(steps=["min_lines"], tokenizer="none")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("to_numpy() + 1", "to_numpy() + one", r"In your code:.*house\.py.*in apply.*house\.py failed: NameError"),
        ("    edits_text = True\n", "", "edits_text = True"),
        ('block, "lines"', 'block, "count"', "List it in its class's `gives`"),
        ("import numpy", "import nothing_such, numpy", "house.py could not be loaded"),
    ],
)
def test_a_mistake_in_a_plugin_is_shown_as_the_plugins(old, new, problem):
    edit(old, new)
    assert re.search(problem, failure(**CONFIGS[0] | {"tokenizer": "none"}), re.S)


def test_an_earlier_steps_error_is_not_blamed_on_the_plugin(monkeypatch):
    monkeypatch.setattr("shardsmith.steps.text.record_texts._text", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        build(plugins=["house.py"], steps=["min_lines"], tokenizer="none")


def test_repair_runs_no_plugin_unless_it_is_allowed(tmp_path):
    edit("import numpy", "open('ran', 'w').close()\nimport numpy")
    runs.run(tmp_path, CONFIGS[0] | {"tokenizer": "none", "formats": ["parquet"]})
    Path("ran").unlink()
    next(Path("results/train/parquet").iterdir()).unlink()
    refused = runs.command(tmp_path, [runs.BIN / "shardsmith", "verify", "results", "--repair"], ok=False)
    assert "house.py" in refused.text and "--allow-transform" in refused.text and not Path("ran").exists()
