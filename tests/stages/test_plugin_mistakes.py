"""A plugin's step gives right records and counts, or an error that names the step and the cure."""

from pathlib import Path

import pytest
from stage_runs import build, failure, put, records

import runs

HEAD = """from dataclasses import dataclass
import numpy as np, pyarrow as pa, pyarrow.compute as pc
from shardsmith.extend import CorpusStep, RecordStep, Verdicts, register

@register("mine")
@dataclass(frozen=True)
"""
RECORD_STEP = """class Mine(RecordStep):
    edits_text, adds_records, fields = True, {adds}, ["n"]

    def apply(self, blocks, context):
        for block in blocks:
            {line}
"""
CORPUS_STEP = """class Mine(CorpusStep):
    edits_text = True

    def gather(self, blocks, target):
        list(blocks), {gather}

    def decide(self, gathered, target):
        {decide}

    def verdicts(self, gathered, decision, part):
        return {verdicts}
"""


def config(plugin):
    put("data/a.jsonl", [{"text": text, "n": n} for text, n in zip("abcde", [0, 1, None, 3, 4], strict=True)])
    Path("mine.py").write_text(HEAD + plugin)
    steps = [{"where": "text != 'a'"}, "mine", {"where": "text != 'e'"}]
    return {"plugins": ["mine.py"], "steps": steps, "tokenizer": "none"}


@pytest.mark.parametrize(
    ("line", "adds", "left", "added", "dropped"),
    [
        ("yield context.keep_only(block, pc.greater(block['n'], 1), 'mine')", False, "d", 0, 2),
        ("yield context.keep_only(block, [False, True, True, True], 'mine')", False, "cd", 0, 1),
        ("yield self.with_text(block, ['x', ' ', None, 'e'], context)", False, "x", 0, 2),
        ("yield context.keep_only(block.take([0, 0, 0, 1, 2, 2, 3]), [1, 0, 1, 0, 0, 0, 1], 'mine')", True, "bb", 3, 4),
    ],
)
def test_the_counts_agree_with_the_records(line, adds, left, added, dropped):
    build(**config(RECORD_STEP.format(line=line, adds=adds)))
    counts = runs.manifest(Path("results"))["splits"]["train"]
    assert [record["text"] for record in records()] == list(left)
    assert (counts["read"], counts.get("added", 0), counts["documents"]) == (5, added, len(left))
    assert counts["dropped"] == {"where": 2, "mine": dropped}


@pytest.mark.parametrize(
    ("line", "adds", "cure"),
    [
        ("yield block[1:]", False, "`context.keep_only`"),
        ("yield block.take([0, 0, 1, 1])", True, "`context.keep_only`"),
        ("yield block.take([0, 0, 1, 2, 3])", False, "`adds_records = True`"),
        ("yield pa.table(block)", False, "gives a Table"),
        ("return block", False, "must `yield`"),
        ("pass", False, "must `yield`"),
        ("yield block.drop_columns('shardsmith:origin')", False, "Leave it in"),
    ],
)
def test_a_record_steps_mistake_is_an_error(line, adds, cure):
    message = failure(**config(RECORD_STEP.format(line=line, adds=adds)))
    assert "The step `mine`" in message and cure in message


@pytest.mark.parametrize(
    ("mistake", "problem"),
    [
        ({"gather": "None"}, "`gather` of the step `mine` wrote no file"),
        ({"decide": "None"}, "`decide` of the step `mine` wrote no file"),
        ({"verdicts": "[1, 2]"}, "The step `mine` gives no verdicts"),
        ({"verdicts": "Verdicts.of('mine', np.arange(5) > 2)"}, "`dropped` is a mask"),
        ({"verdicts": "Verdicts.of('mine', cuts=[[1, 5, 2]])"}, "a cut stops before it starts"),
    ],
)
def test_a_corpus_steps_mistake_is_an_error(mistake, problem):
    right = {"gather": "target.touch()", "decide": "target.touch()", "verdicts": "Verdicts.of('mine')"}
    assert problem in failure(**config(CORPUS_STEP.format(**right | mistake)))
