"""Without a tokenizer, records that have a text are documents. A stored text is the one that the filters leave."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from curation_cases import changed, prose
from stage_runs import build, put, records, refusal, texts

import runs

DOCUMENTS = runs.texts(100)


@pytest.fixture
def pages():
    """Each text stands under two URLs."""
    rows = [
        {"url": f"{host}/{n}", "text": text, "page": {"title": text[:6], "body": text[6:]}}
        for host in "ab"
        for n, text in enumerate(DOCUMENTS)
    ]
    put("data/a.jsonl", rows)
    return rows


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"columns": {"url": "url", "content": "text"}},
        {"text": "{page.title}{page.body}"},
        {"text": "{page.title}{page.body}", "columns": {"url": "url", "title": "page.title"}, "shuffle": True},
        {"text": "{page.title}{page.body}", "columns": ["url"], "where": "url is not None"},
    ],
)
def test_dedup_and_the_hold_out_go_by_the_text(model, pages, keys):
    build(tokenizer=model, validation=0.3)
    held_out = {f"a/{DOCUMENTS.index(text)}" for text in texts("validation")}
    build(tokenizer="none", dedup=True, validation=0.3, **keys)
    assert {own["url"] for own in records("validation")} == held_out
    assert sorted(own["url"] for own in records()) == sorted({f"a/{n}" for n in range(100)} - held_out)
    assert list(records()[0]) == list(keys.get("columns", pages[0]))


def test_records_without_a_text_go_by_all_columns():
    rows = [{"n": n, "text": text} for n in (1, 2) for text in (None, " ", "", "same")]
    put("data/a.jsonl", rows * 2)
    build(tokenizer="none", dedup=True)
    assert records() == rows[:-1]


def test_pictures_that_share_a_caption_are_no_copies():
    rows = [{"image": {"bytes": bytes([n])}, "text": "a gull"} for n in (1, 2, 1)]
    pq.write_table(pa.Table.from_pylist(rows), "a.parquet")
    build(input="a.parquet", tokenizer="none", dedup=True)
    assert records() == rows[:2]
    build(input="a.parquet", tokenizer="none", dedup=True, text="{text}")
    assert records() == rows[:1]


def test_a_pattern_serves_filters_near_dedup_and_test_sets():
    bodies = [prose(0), changed(prose(0), [5]), "Too short.", prose(1), prose(2)]
    put("data/a.jsonl", [{"title": "News", "body": body, "notes": prose(n + 10)} for n, body in enumerate(bodies)])
    put("quiz.jsonl", [{"q": prose(1)[:300]}, {"q": prose(14)[:300]}])
    keys = {"tokenizer": "none", "text": "{title}\n{body}", "decontaminate": [{"path": "quiz.jsonl", "text": "q"}]}
    assert "a pattern in `text` is not stored" in refusal(**keys, filters=["c4"])
    assert "there is no field `content`" in refusal(tokenizer="none", text="content", dedup=True)
    build(**keys, filters=[{"length": {"min_words": 20}}], dedup="near")
    assert [own["body"] for own in records()] == [prose(0), prose(2)]


def test_a_stored_text_is_the_one_that_c4_leaves(model):
    put("data/a.jsonl", [{"page": {"body": f"Menu\n{prose(0)}", "n": 1}}, {"page": None}])
    keys = {"text": "page.body", "filters": ["c4"], "on_error": "skip"}
    build(**keys, tokenizer=model, keep={"text": "page.body", "page": "page"})
    (record,) = records()
    assert texts() == [record["text"]] == [prose(0)] and record["page"] == {"body": prose(0), "n": 1}
    build(**keys, tokenizer="none")
    assert records() == [{"page": {"body": prose(0), "n": 1}}] and Path("results/train/parquet").is_dir()
