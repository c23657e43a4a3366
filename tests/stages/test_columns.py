"""`keep`, patterns and several texts, `max_length`, labels, and rows of ids that are tokenized already."""

from pathlib import Path

import pyarrow as pa
import pytest
from stage_runs import build, failure, lines, put, records, refusal, texts, totals

import runs
import shardsmith
from runs import library_ids

POSTS = [
    {"title": "ferry", "body": "leaves at nine", "label": 1, "meta": {"url": "a"}},
    {
        "title": None,
        "body": "fog holds it in harbour where gulls wait for bread " * 3,
        "label": 0,
        "meta": {"url": "b"},
    },
    {"title": "", "body": " ", "label": 2, "meta": {"url": "c"}},
    {"title": "gulls", "body": "wait", "label": 3},
]
BODIES = [POSTS[number]["body"] for number in (0, 1, 3)]


@pytest.fixture
def config(model):
    put("data/a.jsonl", POSTS)
    return {"tokenizer": model, "text": "body"}


@pytest.mark.parametrize("format", ["parquet", "lmdb"])
def test_kept_fields_stay_with_their_tokens_through_a_shuffle(config, model, format):
    build(**config, keep={"first": "label", "url": "meta.url", "text": "body"}, shuffle=True, formats=[format])
    expected = {
        line: {"tokens": library_ids(model, body), "first": label, "url": url, "text": body}
        for line, body, label, url in zip([1, 2, 4], BODIES, [1, 0, 3], ["a", "b", None], strict=True)
    }
    assert {line: record for (line,), record in zip(lines(), records(), strict=True)} == expected


def test_dedup_compares_the_text_alone(config):
    put("data/b.jsonl", [{"body": "wait", "label": 7}])
    build(**config, keep=["label"], dedup=True)
    assert [record["label"] for record in records()] == [1, 0, 3]
    assert totals() == (5, 3, {"empty": 1, "duplicate": 1})


def test_a_pattern(config):
    build(**config | {"text": "{{{label}}} {title}: {body}", "where": "label != 2"})
    assert texts() == ["{1} ferry: leaves at nine", f"{{0}} : {BODIES[1]}", "{3} gulls: wait"]
    build(**config | {"text": "Title: {title}\n{body}"})
    assert totals() == (4, 3, {"empty": 1})


def test_a_field_whose_name_looks_like_a_pattern(config):
    put("data/a.jsonl", [{"{body}": "this", "body": "not this"}])
    build(**config | {"text": "{body}"})
    assert texts() == ["this"]


def test_several_texts(config, model):
    build(**config | {"text": {"input_ids": "title", "labels": "{body}."}}, dedup=True)
    assert records() == [
        {"input_ids": library_ids(model, title), "labels": library_ids(model, body)}
        for title, body in [("ferry", "leaves at nine."), ("gulls", "wait.")]
    ]
    assert [type.value_type for type in shardsmith.open("results").schema.types] == [pa.int32(), pa.int64()]
    assert totals() == (4, 2, {"empty": 2})


@pytest.mark.parametrize(("bos", "eos"), [(True, True), (False, False)])
def test_overlong_records_are_dropped_or_truncated_without_tokenizing_again(config, model, bos, eos):
    ids = library_ids(model, BODIES, bos, eos)
    config |= {"bos": bos, "eos": eos, "max_length": len(ids[0])}
    build(**config)
    assert runs.ids("results") == [ids[0], ids[2]] and totals() == (4, 2, {"empty": 1, "overlong": 1})
    assert "fog holds it" in Path("results/report.html").read_text()
    assert "encode" not in build(**config, overlong="truncate")
    assert runs.ids("results") == [ids[0], ids[1][: len(ids[0]) - eos] + ids[1][-1:] * eos, ids[2]]
    assert runs.manifest(Path("results"))["splits"]["train"]["other"] == {"truncated": 1}


def test_labels_and_loss_mask(config, model):
    columns = ["input_ids", "labels", "loss_mask"]
    build(**config, columns=columns)
    ids = library_ids(model, BODIES)
    assert records() == [{"input_ids": own, "labels": own, "loss_mask": [1] * len(own)} for own in ids]
    build(**config, columns=columns, sequence_length=200, packing="pad", keep=["label"], formats=["npz"])
    assert records() == [
        {
            "input_ids": own + [2] * pad,
            "labels": own + [-100] * pad,
            "loss_mask": [1] * len(own) + [0] * pad,
            "label": n,
        }
        for own, n in zip(ids, [1, 0, 3], strict=True)
        for pad in [200 - len(own)]
    ]
    assert [str(value.dtype) for value in list(shardsmith.open("results")[0].values())[:3]] == [
        "int32",
        "int64",
        "int8",
    ]


@pytest.mark.parametrize("packing", ["concat", "best-fit"])
def test_a_row_of_several_documents_has_a_list_for_a_kept_field(config, packing):
    build(**config, keep=["label"], sequence_length=16, packing=packing, shuffle=True)
    labels = [record["label"] for record in records()]
    assert labels == [[POSTS[line - 1]["label"] for line in own] for own in lines()] and max(map(len, labels)) > 1


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"keep": ["lable"]}, "`keep`, for data/a.jsonl: there is no field `lable`; the fields present are: title"),
        ({"text": "{title} {bdy}"}, "`text`, for data/a.jsonl: there is no field `bdy`"),
        ({"text": "{title"}, "neither a field nor a pattern"),
        ({"text": "{meta}"}, "the field `meta` is struct"),
        ({"text": {"a": "title", "b": "label"}}, "the field `label` is int64, not a string"),
        ({"text": {"title": None}}, "Put quotes around a pattern"),
        ({"text": {"a": "title", "b": "body"}, "sequence_length": 8}, "`sequence_length` is for one text"),
        ({"keep": {"tokens": "label"}}, "is a token column"),
        ({"keep": ["label"], "formats": ["megatron"]}, "megatron holds a single column"),
        ({"max_length": 1}, "leaves no room"),
        ({"overlong": "truncate"}, "`max_length`"),
        ({"columns": ["labels"]}, "Add `input_ids`"),
        ({"tokenizer": "none", "keep": ["label"]}, "`columns`"),
        ({"tokenizer": "none", "sequence_length": 8}, "which field has the token ids"),
    ],
)
def test_wrong_settings_are_errors_before_any_job(config, more, words):
    assert words in refusal(**config | more)


def test_sources_must_agree_on_a_kept_field(config):
    put("more/a.jsonl", [{"body": "wait", "label": "three"}])
    assert "`label` is string here, but int64" in refusal(**config, input=["data", "more"], keep=["label"])


IDS = [
    {"input_ids": [1, 2, 3], "labels": [-100, 2, 3], "id": "a"},
    {"input_ids": [], "labels": [], "id": "b"},
    {"input_ids": [4, 5, 6, 7, 8], "labels": [-100, -100, 6, 7, 8], "id": "c"},
    {"input_ids": [9], "labels": [9], "id": "d"},
]


def test_rows_of_ids_cut_every_per_token_column_alike():
    put("data/a.jsonl", IDS)
    build(tokenizer="none", sequence_length=4, pad_id=99)
    assert records() == [
        {"input_ids": [1, 2, 3, 4], "labels": [-100, 2, 3, -100], "id": ["a", "c"]},
        {"input_ids": [5, 6, 7, 8], "labels": [-100, 6, 7, 8], "id": ["c"]},
        {"input_ids": [9, 99, 99, 99], "labels": [9, -100, -100, -100], "id": ["d"]},
    ]
    split = runs.manifest(Path("results"))["splits"]["train"]
    assert (split["tokens"], split["padding"], split["dropped"]) == (9, 3, {"empty": 1})
    build(tokenizer="none", sequence_length=4, packing="best-fit", columns=["input_ids", "labels", "loss_mask"])
    assert records() == [
        {"input_ids": [1, 2, 3, 8], "labels": [-100, 2, 3, 8], "loss_mask": [0, 1, 1, 1]},
        {"input_ids": [4, 5, 6, 7], "labels": [-100, -100, 6, 7], "loss_mask": [0, 0, 1, 1]},
        {"input_ids": [9, 0, 0, 0], "labels": [9, -100, -100, -100], "loss_mask": [1, 0, 0, 0]},
    ]
    assert lines() == [[1, 3], [3], [4]]


def test_columns_of_rows_are_made_from_ids_of_any_name():
    put("data/a.jsonl", [{"ids": [1, 2, 3], "url": "a"}])
    build(tokenizer="none", sequence_length=4, columns=["input_ids", "attention_mask"], formats=["npz"])
    assert records() == [{"input_ids": [1, 2, 3, 0], "attention_mask": [1, 1, 1, 0]}]


@pytest.mark.parametrize(
    ("bad", "words"),
    [({"labels": [1, 2]}, "`labels` has 2 values for 1 ids"), ({"input_ids": [None]}, "`input_ids` holds a null")],
)
def test_a_record_whose_lists_do_not_fit_is_named(bad, words):
    put("data/a.jsonl", [*IDS * 50, IDS[3] | bad])
    assert f"data/a.jsonl, line 201: {words}" in failure(tokenizer="none", sequence_length=4)
