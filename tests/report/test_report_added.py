"""The report's shares stay true where a step gives several records for one."""

import re
from pathlib import Path

from stage_runs import build, put

SPLIT = """import pyarrow.compute as pc

def words(batch):
    pieces = pc.split_pattern(batch["text"], " ")
    return batch.take(pc.list_parent_indices(pieces)).set_column(0, "text", pieces.flatten())
"""


def test_drops_before_a_split_are_shares_of_what_was_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cut.py").write_text(SPLIT)
    put("data/a.jsonl", [{"text": text} for text in ("x", "y", "z", "a b c d e f a")])
    build(steps=["dedup", {"length": {"min_chars": 2}}, {"transform": "cut.py:words"}, "dedup"], tokenizer="none")
    page = " ".join(re.sub("<[^>]+>", " ", Path("results/report.html").read_text()).split())
    assert "40.0% dropped" in page and "The filters dropped 75.0% of data" in page
    assert "3 75.0% 1 with 6 added by steps 7 duplicate 1 10.0% 6" in page
