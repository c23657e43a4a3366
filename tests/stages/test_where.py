import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stage_runs import build, lines, put, records, refusal, texts, totals

from shardsmith.core.errors import FieldError
from shardsmith.steps.where.expression import Expression

BLOCK = pa.record_batch(
    {
        "score": [1, 3, None, 5],
        "single": pa.array([0.7, 0.1, None, 0.9], pa.float32()),
        "language": pa.array(["en", "de", None, "fr"]).dictionary_encode(),
        "text": ["crème", "a b", "", None],
        "ok": [True, False, None, True],
        "tags": [["a"], [], None, ["b", "a"]],
        "meta": [{"year": 1999}, {"year": None}, None, {"year": 2020}],
        "day": [datetime.date(2020, 1, day) for day in (1, 2, 3, 4)],
        "nothing": [None] * 4,
    }
)


@pytest.mark.parametrize(
    ("expression", "rows"),
    [
        ("score >= 3", [1, 3]),
        ("score != 3", [0, 3]),
        ("not score == 3", [0, 2, 3]),
        ("-1 < score <= 3.5", [0, 1]),
        ("single >= 0.7", [0, 3]),
        ("score > single", [0, 1, 3]),
        ("score >= 3 and language in ('en', 'de')", [1]),
        ("language not in ['en', 'de']", [3]),
        ("score in (1, 5.0)\n or not ok", [0, 1, 2, 3]),
        ("score not in {1}", [1, 3]),
        ("language is None", [2]),
        ("meta.year is not None", [0, 3]),
        ("meta.year > 2000", [3]),
        ("len(text) == 5", [0]),
        ("len(tags) > 0", [0, 3]),
        ("'a' in tags", [0, 3]),
        ("'a' not in tags", [1]),
        ("' ' in text", [1]),
        ("ok", [0, 3]),
        ("ok == False", [1]),
        ("day > '2020-01-02'", [2, 3]),
        ("nothing > 1 or len(nothing) > 1 or 'a' in nothing or nothing", []),
    ],
)
def test_expressions(expression, rows):
    for start in 0, 1:
        found = Expression(expression).evaluate(BLOCK[start:]).to_pylist()
        assert found == [row in rows for row in range(start, 4)]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("scor > 1", "no field `scor`; the fields present are: score, single"),
        ("language == en", "no field `en`"),
        ("score = 1", "not an expression"),
        ("score > '3'", "compares a number with text"),
        ("language in ('en', 1)", "compares a number with text"),
        ("score == None", "`is None`"),
        ("score is 1", "Compare with `==`"),
        ("score", "not a condition"),
        ("'score' > 'a'", "names no field"),
        ("len(score) > 1", "needs a field of text"),
        ("score + 1 > 2", "not allowed"),
        ("day > 'soon'", "cannot be worked out"),
        ("open('made', 'w') is None", "not allowed"),
        ("text.upper() == 'A'", "not allowed"),
    ],
)
def test_wrong_expressions_show_without_any_record(expression, words):
    with pytest.raises(FieldError) as caught:
        Expression(expression).evaluate(BLOCK[:0])
    assert words in str(caught.value) and not Path("made").exists()


PAGES = [
    {"text": "one", "score": 4, "meta": {"language": "en"}},
    {"text": "two", "score": 1, "meta": {"language": "en"}},
    {"text": " ", "score": 4, "meta": {"language": "en"}},
    {"text": "four", "meta": {"language": "en", "more": 1}},
    {"text": "five", "score": 5},
    {"text": "six", "score": 3, "meta": {"language": "en"}, "other": [1]},
]


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_drops_are_counted_and_origins_stay(model, kind):
    put("data/a.jsonl", PAGES)
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(PAGES), "data/a.parquet", row_group_size=2)
    build(input=f"data/a.{kind}", tokenizer=model, where="score >= 3 and meta.language == 'en'", shard_size=30)
    assert texts() == ["one", "six"] and lines() == [[1], [6]]
    assert totals() == (6, 2, {"where": 3, "empty": 1})
    report = Path("results/report.html").read_text()
    assert "text: two" in report and f"a.{kind}, {'row' if kind == 'parquet' else 'line'} 2" in report


def test_a_source_replaces_the_expression(model):
    put("data/a.jsonl", PAGES)
    sources = [{"path": "data", "name": "a"}, {"path": "data", "name": "b", "where": "score < 2"}]
    build(input=[*sources, {"path": "data", "name": "c", "where": None}], tokenizer=model, where="score == 5")
    assert texts() == ["five", "two", "one", "two", "four", "five", "six"]


def test_records_are_chosen_by_a_field_that_is_not_stored():
    Path("a.csv").write_text("text,score\none,4\ntwo,1\nthree,\n")
    build(input="a.csv", tokenizer="none", where="score > 2", columns={"body": "text"})
    assert records() == [{"body": "one"}] and totals() == (3, 1, {"where": 2})
    build(input="a.csv", tokenizer="none", where="score is None")
    assert records() == [{"text": "three", "score": None}]


def test_a_wrong_field_is_an_error_before_any_job(model):
    put("data/a.jsonl", PAGES)
    message = refusal(tokenizer=model, where="scores > 1")
    assert "`where`, for data/a.jsonl" in message and "text, score, meta, meta.language" in message
