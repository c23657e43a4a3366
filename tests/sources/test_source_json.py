"""JSON Lines and JSON arrays: odd values, errors, and records."""

import json

import pyarrow as pa
import pytest
from source_reading import CLEAN, failure, read, read_cut, write

from shardsmith.core.errors import InputError
from shardsmith.sources.base import SCHEMA_SAMPLE, TEXT_BLOCK


def lines(folder, *records, name="a.jsonl"):
    return write(folder, name, "".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records))


@pytest.mark.parametrize("half", ["\ud83d", "\ude00", "\ude00\ud83d", "\ud83dx"])
def test_half_an_emoji_is_repaired_and_counted(tmp_path, half):
    path = lines(tmp_path, {"text": "whole 😀"}, {"text": f"cut {half}"})
    expected = ["whole 😀", "cut " + half.replace("\ud83d", "\ufffd").replace("\ude00", "\ufffd")]
    documents, records = read(path), read(path, text=None)
    assert (documents.documents, documents.repaired) == (expected, 1)
    assert (records.table["text"].to_pylist(), records.repaired) == (expected, 1)


def test_unused_fields_may_hold_anything(tmp_path):
    others = [1, "one", float("nan"), float("-inf"), [1, "a"], {"a": None}, "\ud83d", 1 << 80]
    path = lines(tmp_path, *({"other": other, "text": "a"} for other in others))
    assert read(path).documents == ["a"] * 8
    assert read(path, text=None, columns={"b": "text"}).rows == [{"b": "a"}] * 8


def test_null_and_empty_texts_are_dropped_and_counted(tmp_path):
    result = read(lines(tmp_path, *({"text": text} for text in [None, CLEAN[0], "", " \n\u3000", *CLEAN[1:], None])))
    assert (result.documents, result.dropped) == (CLEAN, {"empty": 4})


def test_dots_reach_into_objects_or_are_part_of_a_name(tmp_path):
    path = lines(tmp_path, {"a": {"b": "nested", "c": 1}}, {"a": None}, {"a.b": "flat"})
    assert read(path, text="a.b").documents == ["nested", "flat"]


def test_a_record_larger_than_a_block(tmp_path):
    texts = ["a", "word " * (TEXT_BLOCK // 2), "b"]
    path = lines(tmp_path, *({"text": text} for text in texts))
    assert read(path).documents == read_cut(path, shard_size=1 << 20).documents == texts


@pytest.mark.parametrize(
    ("line", "problem", "cure"),
    [
        ('{"text": "cut', "broken JSON", "one JSON object"),
        ('{"text": "a",}', "column 14", "one JSON object"),
        ('["a"]', "an array, not an object", "one JSON object"),
        ('{"content": "a", "meta": {"id": 1}}', "content, meta, meta.id", "`text:`"),
        ('{"text": 7, "id": 1}', "a number, not a string; the fields present are: text, id", "`text:`"),
        ('{"text": ["a"]}', "an array, not a string", "`text:`"),
        ('{"data": [{"text": "a"}]}', "no field `text`", "`json_field: data`"),
    ],
)
def test_a_bad_line(tmp_path, line, problem, cure):
    good, bad = lines(tmp_path, {"text": "a"}, name="good.jsonl"), lines(tmp_path, {"text": "a"}, line, {"text": "b"})
    error = failure(good, bad)
    assert (error.file, error.place) == (bad, "line 2")
    assert problem in error.problem
    assert cure in error.cure
    assert "on_error: skip" in error.cure
    assert read(good, bad, on_error="skip").documents == ["a", "a", "b"]


@pytest.mark.parametrize("depth", [40, 500, 200_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_nesting_is_a_bad_record(tmp_path, depth, opening, closing):
    deep = opening * depth + "1" + closing * depth
    path = lines(tmp_path, {"a": {"b": 1}}, f'{{"a": {deep}}}', f'{{"a": {{"b": 1}}, "c": {deep}}}')
    assert "nested more than" in failure(path, text=None).problem
    assert read(path, text=None, columns={"a": "a"}, on_error="skip").rejected[0] == 2
    assert read(path, on_error="skip").rejected[:2] == [1, 2]


@pytest.mark.parametrize(
    ("content", "place", "problem"),
    [
        ('[{"text": "a"},\n{"text": "b"}', "record 2", "cut short"),
        ('[{"text": "a"},\n{"text": "b', "record 2", "cut short"),
        ('[{"text": "a"},\n{"text": "b},\n{"text": "c"}]', "line 2", "string is not closed"),
        ('[{"text": "a"}]\n[{"text": "b"}]', "line 2", "more follows"),
        ('{\n"text": "a"}\n}', "line 3", "never opened"),
        ('[{"text": "a"}, {"text": "b"} "c"]', "record 2", "broken JSON"),
        ('[{"text": "a"}, "b"]', "record 2", "a string, not an object"),
        ('{"version": 1,\n "data": [{"text": "a"}]}', "record 1", "version, data"),
    ],
)
@pytest.mark.parametrize("how", [read, read_cut])
def test_a_bad_array(tmp_path, content, place, problem, how):
    error = failure(write(tmp_path, "a.json", content), how=how, shard_size=10)
    assert error.place == place
    assert problem in error.problem


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a"])
def test_an_array_by_any_name(tmp_path, name):
    assert read(write(tmp_path, name, json.dumps([{"text": text} for text in CLEAN]))).documents == CLEAN


RECORDS = [
    {"id": 1, "score": 1, "day": "2020-01-01", "ids": [1, 2], "meta": {"ok": True, "tags": []}},
    {"id": 2, "score": 0.5, "day": None, "ids": [], "meta": {"ok": None, "tags": ["a"]}},
]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_records_have_the_types_of_their_values(tmp_path, name):
    path = lines(tmp_path, *RECORDS) if name == "a.jsonl" else write(tmp_path, name, json.dumps(RECORDS, indent=1))
    meta = pa.struct({"ok": pa.bool_(), "tags": pa.list_(pa.string())})
    types = [pa.int64(), pa.float64(), pa.string(), pa.list_(pa.int64()), meta]
    for result in read(path, text=None), read_cut(path, text=None, shard_size=30):
        assert result.rows == RECORDS
        assert result.table.schema.types == types
    picked = read(path, text=None, columns={"tags": "meta.tags", "all": "meta", "n": "id"})
    assert picked.rows == [{"tags": r["meta"]["tags"], "all": r["meta"], "n": r["id"]} for r in RECORDS]


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ({"id": "7"}, "`id`"),
        ({"id": 1.5}, "1.5"),
        ({"id": 1 << 64}, "out of the range"),
        ({"day": 7}, "`day`"),
        ({"ids": [True]}, "`ids`"),
        ({"new": 1}, "`new`"),
        ({"meta": {"new": 1}}, "`meta.new`"),
    ],
)
def test_a_record_that_does_not_fit_is_never_coerced(tmp_path, record, said):
    first, second = lines(tmp_path, *RECORDS), lines(tmp_path, RECORDS[0], record, name="b.jsonl")
    error = failure(first, second, text=None)
    assert (error.file, error.place) == (second, "line 2")
    assert said in error.problem
    assert read(first, second, text=None, on_error="skip").rows == [*RECORDS, RECORDS[0]]


def test_a_field_that_a_record_lacks_is_null_unless_it_is_named(tmp_path):
    path = lines(tmp_path, {"a": 1, "b": 2}, {"a": 3})
    assert read(path, text=None).rows == [{"a": 1, "b": 2}, {"a": 3, "b": None}]
    assert "`columns:`" in failure(path, text=None, columns={"b": "b"}).cure


def test_a_field_that_starts_out_null_takes_its_type_from_further_on(tmp_path):
    early = [{"text": "a" * (SCHEMA_SAMPLE // 2), "note": None, "tags": []}] * 3
    late = {"text": "b", "note": "late", "tags": [1]}
    assert read(lines(tmp_path, *early, late), text=None).rows == [*early, late]


@pytest.mark.parametrize("form", ["{}", "[{}]", '{{"a": {}}}'])
def test_a_whole_number_is_not_rounded_to_a_float(tmp_path, form):
    def file(number):
        return write(tmp_path, "a.jsonl", "".join(f'{{"x": {form.format(value)}}}\n' for value in (0.5, number)))

    for exact in 2**60, 123456789012345680000:
        assert str(float(exact)) in str(read(file(exact), text=None).table["x"][1].as_py())
    with pytest.raises(InputError, match=r"line 2.*9007199254740993 would be rounded"):
        read(file(2**53 + 1), text=None)
