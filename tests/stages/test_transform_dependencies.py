"""A transform runs again when a file that it imports, opens or names is edited, and only then."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from stage_runs import build, put, records

import runs

TRANSFORM = """
import glob

import pyarrow.compute as pc
import pyarrow.parquet as pq

import helper


def clean(batch):
    blocked = [word for name in glob.glob("lists/*.txt") for word in open(name).read().split()]
    blocked += pq.read_table("model.parquet")["word"].to_pylist()
    if "late" in batch["text"].to_pylist():
        blocked += open("-".join(["late", "list"])).read().split()
        print("a late record", file=open("log", "a"))
    return batch.filter(pc.invert(pc.is_in(batch["text"], helper.as_array(blocked))))
"""
HELPER = "import pyarrow as pa\ndef as_array(words):\n    return pa.array([*words, {!r}])\n"


def test_each_edit_has_it_run_again(tmp_path):
    def model(word):
        pq.write_table(pa.table({"word": [word]}), "model.parquet")

    def left():
        jobs = runs.run(tmp_path).jobs
        return "transform" in jobs, "".join(own["text"] for own in records() if len(own["text"]) == 1)

    put("data/a.jsonl", [{"text": text} for text in "abcde"])
    put("data/b.jsonl", [{"text": text} for text in ["late", "f"]])
    Path("tidy.py").write_text(TRANSFORM)
    Path("helper.py").write_text(HELPER.format("none"))
    Path("late-list").write_text("")
    Path("log").write_text("")
    runs.write(Path("lists/one.txt"), b"")
    model("none")
    config = {"input": ["data/a.jsonl", "data/b.jsonl"], "transform": "tidy.py:clean", "tokenizer": "none"}
    runs.configure(tmp_path, config | {"formats": ["parquet"]})
    assert left() == (True, "abcdef")
    Path("late-list").write_text("f")
    assert left() == (True, "abcde")
    assert not runs.run(tmp_path).jobs
    edits = [
        lambda: Path("lists/one.txt").write_text("a"),
        lambda: Path("lists/two.txt").write_text("b"),
        lambda: Path("helper.py").write_text(HELPER.format("c")),
        lambda: model("d"),
    ]
    for count, edit in enumerate(edits, 1):
        edit()
        assert left() == (True, "abcde"[count:])


def test_its_scratch_folder_is_no_dependency():
    put("data/a.jsonl", [{"text": "a"}])
    Path("tidy.py").write_text(
        "import tempfile\ndef clean(batch):\n    with tempfile.TemporaryDirectory():\n        return batch\n"
    )
    assert build(transform="tidy.py:clean", tokenizer="none")["transform"] == 1
    assert not build(transform="tidy.py:clean", tokenizer="none")
