"""Corpora as their makers publish them, and as Spark and pandas write them."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from layout_cases import COMPRESSORS, LINES, TEXTS, column, png, proposed, put, rows, warnings, wet, wiki
from stage_runs import build, failure, lines, refusal, texts, totals

import runs
import shardsmith
from runs import jsonl
from shardsmith.formats import values
from shardsmith.sources import streams
from shardsmith.sources.kinds.json import guessing


def parquet(table):
    pq.write_table(pa.table(table), sink := io.BytesIO())
    return sink.getvalue()


def by_init(model, path="data"):
    config = proposed(path)
    assert "on_error" not in config
    build(**config | {"tokenizer": model})
    return texts()


def test_hive_folders_give_the_split_and_columns(model):
    table = {"text": list("abcd"), "split": ["train", "train", "train", "test"], "lang": ["en", "f/r", None, "en"]}
    pq.write_to_dataset(pa.table(table | {"year": [2020, 9, 9, 9]}), "data", partition_cols=["split", "lang", "year"])
    assert rows() == {
        "train": [
            {"text": text, "lang": lang, "year": year}
            for text, lang, year in [("c", None, 9), ("a", "en", 2020), ("b", "f/r", 9)]
        ],
        "test": [{"text": "d", "lang": "en", "year": 9}],
    }
    assert warnings() == ""
    build(tokenizer=model, where="year < 100 and lang != 'en'", keep=["lang"])
    assert (texts(), shardsmith.open("results")[0]["lang"]) == (["b"], "f/r")


def test_a_folder_may_give_a_column_with_a_dot_in_its_name(model):
    table = pa.table({"text": ["a", "b"], "meta.lang": ["en", "fr"], "meta": [{"id": 1}, {"id": 2}]})
    pq.write_to_dataset(table, "data", partition_cols=["meta.lang"])
    assert rows()["train"] == pq.read_table("data").to_pylist()
    build(tokenizer=model, where="meta.lang == 'fr'", keep={"lang": "meta.lang"})
    assert (texts(), shardsmith.open("results")[0]["lang"]) == (["b"], "fr")


def commit(**actions):
    return "".join(json.dumps({kind: {"path": path}}) + "\n" for kind, paths in actions.items() for path in paths)


def test_a_delta_table_is_read_without_its_log_and_its_earlier_versions():
    put({f"{name}.parquet": parquet({"text": [name]}) for name in ("a", "b c", "d", "uncommitted")})
    log = "_delta_log/0000000000000000000"
    put({f"{log}0.json": commit(add=["a.parquet", "b%20c.parquet"])})
    put({f"{log}1.json": commit(add=["d.parquet"], remove=["a.parquet"])})
    assert column() == {"train": ["b c", "d"]}
    put({f"{log}2.checkpoint.parquet": parquet({"add": [None, {"path": "d.parquet"}]})})
    put({f"{log}3.json": commit(add=["a.parquet"])})
    assert column() == {"train": ["a", "d"]}
    put({f"{log}4.json": json.dumps({"add": {"path": "a.parquet", "deletionVector": {"cardinality": 1}}})})
    assert "deleted by a deletion vector" in failure(tokenizer="none")
    put({f"{log}4.json": commit(add=["s3://bucket/cloned.parquet"])})
    assert "lists s3://bucket/cloned.parquet, which is not in the table's folder" in failure(tokenizer="none")
    put({f"{log}4.json": '{"add": '})
    assert "4.json: cannot be read as an entry of a Delta log" in failure(tokenizer="none")


def test_small_json_files_of_two_partitions_keep_their_own_values_and_a_file_keeps_its_own_column():
    put({f"month={month}/id=7/a.jsonl": json.dumps({"text": month, "id": "own"}) for month in ("01", "10")})
    assert rows()["train"] == [{"text": month, "id": "own", "month": month} for month in ("01", "10")]


@pytest.mark.parametrize(
    "names",
    [
        ("corpus_training.txt", "corpus_testing.txt"),
        ("train.txt", "eval.txt"),
        ("Train.txt", "Test.txt"),
        ("Training/a.txt", "Testing/a.txt"),
        ("subset=train/a.txt", "subset=test/a.txt"),
    ],
)
def test_the_hubs_words_name_a_split_beside_train(names):
    put(dict(zip(names, "ab", strict=True)))
    assert (column(), warnings()) == ({"train": ["a"], "test": ["b"]}, "")


def test_a_file_named_for_train_stays_there_in_a_folder_with_such_a_word():
    put({"train.txt": "a", "eval/train.txt": "b"})
    assert (column(), warnings()) == ({"train": ["b", "a"]}, "")


def test_init_keeps_a_test_file_held_out_beside_files_of_any_name(model):
    put({"shard-0.jsonl": jsonl(TEXTS[:5]), "test-00000-of-00001.jsonl": jsonl(TEXTS[5:])})
    assert by_init(model) == TEXTS[:5]


@pytest.mark.parametrize("shard_size", [700, "128MB"])
@pytest.mark.parametrize(
    ("name", "content", "field", "value"),
    [
        ("a.warc.wet.gz", wet(TEXTS), "url", "http://example.org/33"),
        ("a.txt", wet(TEXTS, packed=False), "url", "http://example.org/33"),
        ("AA/wiki_00", wiki(TEXTS), "title", 'The "33" & co'),
        ("wiki_00.bz2", COMPRESSORS["bz2"](wiki(TEXTS).replace(b"\n", b"\r\n")), "id", "33"),
    ],
    ids=["wet.gz", "wet", "wiki", "wiki.bz2"],
)
def test_pages_and_articles_are_documents(model, monkeypatch, name, content, field, value, shard_size):
    monkeypatch.setattr(streams, "CHUNK", 300)
    put({name: content})
    build(tokenizer=model, keep=[field], shard_size=shard_size)
    assert (texts(), shardsmith.open("results")[33][field], lines()[33]) == (TEXTS, value, [34])
    assert by_init(model) == TEXTS


def test_pages_and_articles_from_s3(s3):
    for name, content in {
        "a.wet.gz": wet(TEXTS),
        "wiki_00": wiki(TEXTS),
        "z.jsonl.lz4": COMPRESSORS["lz4"](jsonl(TEXTS)),
    }.items():
        s3.put(url := f"{s3.url()}/{name}", content)
        assert column(input=url, shard_size=2000) == {"train": TEXTS}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (wet(["one", "two"], packed=False)[:-6], "record 2: is damaged or cut short"),
        (wet(["one", "two"], packed=False).replace(b"one", b"one more"), "record 1: is damaged"),
        (wet(["one", b"caf\xe9"]), "record 2: not valid UTF-8"),
        (wet(["{}"], "metadata"), "Use the crawl's WET files"),
        (wiki(["one", "two"])[:-8], "record 2: the file is cut short"),
        (wiki(["one", "two"]).replace(b"</doc>\n", b"", 1), "record 1: the file is cut short, or an article lacks"),
    ],
    ids=range(6),
)
def test_damaged_pages_and_articles(model, content, said):
    put({"a": content})
    assert said in failure(tokenizer=model)


def test_lz4_has_several_frames_and_is_not_taken_when_cut_short(model):
    content = COMPRESSORS["lz4"](jsonl(TEXTS[:9])) + COMPRESSORS["lz4"](jsonl(TEXTS[9:]))
    put({"a.jsonl.lz4": content})
    assert column() == {"train": TEXTS}
    put({"a.jsonl.lz4": content[:-9]})
    assert "the lz4 archive is damaged or cut short" in failure(tokenizer=model)


FRAME = pd.DataFrame({"id": range(len(TEXTS)), "text": TEXTS})
RECORDS = FRAME.to_dict("records")
TABLES = {
    "wrapped": (json.dumps({"about": {"data": [1]}, "data": RECORDS, "more": ["x"]}), "`json_field: data`"),
    "indented": (json.dumps({"version": 2, "result": {"items": RECORDS}}, indent=2), "`json_field: result.items`"),
    "lists": (json.dumps(FRAME.to_dict("list")), "`json_orient: columns`"),
    "default": (FRAME.to_json(), "`json_orient: columns`"),
    "index": (FRAME.to_json(orient="index"), "`json_orient: index`"),
    "split": (FRAME.to_json(orient="split"), "`json_orient: split`"),
    "table": (FRAME.to_json(orient="table"), "`json_field: data`"),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_in_one_json_object(model, monkeypatch, form):
    content, key = TABLES[form]
    put({"a.json": content})
    assert key in refusal(tokenizer="none") and key in failure(tokenizer=model)
    monkeypatch.setattr(streams, "CHUNK", 7)
    assert by_init(model) == TEXTS
    assert column(**proposed() | {"tokenizer": "none", "formats": ["parquet"], "shard_size": 900}) == {"train": TEXTS}


@pytest.mark.parametrize("form", ["wrapped", "lists", "default", "split"])
def test_a_large_table_is_known_by_its_start(model, monkeypatch, form):
    monkeypatch.setattr(guessing, "_WHOLE", 1000)
    monkeypatch.setattr(guessing, "_LONGEST_LINE", 250)
    put({"a.json": TABLES[form][0]})
    assert by_init(model) == TEXTS


def test_files_of_one_record_each_are_no_tables(model):
    put({f"{n}.json": json.dumps({"text": TEXTS[n], "links": [{"to": "x" * 900}] * 3}) for n in range(3)})
    assert (by_init(model), warnings()) == (TEXTS[:3], "")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"rows": []}', "no array or object under the key `data`"),
        ('{"data": []}\n{"data": []}', "more than once"),
        ('{"data": [{"text": "a"}', "cut short"),
    ],
)
def test_a_wrong_json_field(model, content, said):
    put({"a.json": content})
    assert said in failure(tokenizer=model, json_field="data")


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_of_strings(model, indent):
    put({"a.json": json.dumps(TEXTS, indent=indent)})
    assert by_init(model) == TEXTS == column(shard_size=500)["train"]


def test_objects_that_cat_has_put_on_one_line(model):
    put(
        {
            "a.jsonl": jsonl(TEXTS[:2]).strip()
            + b"\xef\xbb\xbf"
            + jsonl(TEXTS[2:3]).strip()
            + b'{"no": 1}'
            + jsonl(TEXTS[3:5])
        }
    )
    build(tokenizer=model, on_error="skip")
    assert (texts(), lines(), totals()) == (TEXTS[:5], [[1], [2], [2], [2], [3]], (6, 5, {"invalid": 1}))


@pytest.mark.parametrize("delimiter", ",\t")
def test_sparks_csv(model, delimiter):
    documents = ['She said "wait", and "left"', 'Two\n"lines" in C:\\', *LINES]
    quoted = ('"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"')) for text in documents)
    put({"a.csv": f"id{delimiter}text\n" + "".join(f"{n}{delimiter}{text}\n" for n, text in enumerate(quoted))})
    assert "set `csv_escape: '\\'`" in refusal(tokenizer=model)
    assert by_init(model) == documents == column(csv_escape="\\", shard_size=100)["train"]


def test_tsv_that_quotes_nothing_may_look_like_sparks():
    put({"a.tsv": 'id\ttext\n1\t"a \\"b\\" c"\n'})
    assert "set `csv_escape: null`" in refusal(tokenizer="none")
    assert column(csv_escape=None) == {"train": ['"a \\"b\\" c"']}


def test_a_backslash_at_the_end_of_a_standard_cell_is_no_escape(model):
    put({"a.csv": 'id,text\n1,"a, C:\\"\n2,"b, ""c"""\n'})
    assert by_init(model) == ["a, C:\\", 'b, "c"']


@pytest.mark.parametrize("label", [lambda n: ("ham", "spam")[n % 2], str, lambda n: f"id-{n}"])
def test_tsv_without_a_header(model, label):
    put({"a.tsv": "".join(f"{label(n)}\t{text}\n" for n, text in enumerate(LINES))})
    assert "seems to have no header" in failure(tokenizer=model)
    assert by_init(model) == LINES
    assert column(csv_columns=["label", "text"], shard_size=200) == {"train": LINES}
    assert "has 2 cells, and `csv_columns` names 3" in failure(tokenizer=model, csv_columns=["a", "b", "text"])


def test_records_from_a_file_without_a_header_are_refused():
    put({"a.tsv": "".join(f"{('ham', 'spam')[n % 2]}\t{text}\n" for n, text in enumerate(LINES))})
    assert "`csv_columns: [column_1, column_2]`" in refusal(tokenizer="none")
    assert column("ham", columns=["ham"])["train"][:2] == ["spam", "ham"]


def test_init_does_not_skip_its_way_past_a_form_that_it_misreads():
    put({"a.jsonl": "".join(json.dumps({"n": n, "box": [n, "px"]}) + "\n" for n in range(20))})
    with pytest.raises(shardsmith.ShardsmithError, match=r"the column `box`.*20 of the 20 sampled records"):
        proposed()


def card(*configs):
    return f"---\nconfigs: {json.dumps(configs)}\n---\n# Card\n"


SCRIPT = "import datasets\n\nclass Mine(datasets.GeneratorBasedBuilder):\n    pass\n"
REPOSITORY = {"en/a.txt": "en", "en/held.txt": "held", "fr/a.txt": "fr", "mine.py": SCRIPT}
ENGLISH = {
    "config_name": "en",
    "data_files": [{"split": "train", "path": "en/a*"}, {"split": "test", "path": ["en/held.*"]}],
}


def test_a_repository_gives_its_default_config_without_the_script():
    put(REPOSITORY | {"README.md": card(ENGLISH | {"default": True}, {"config_name": "fr", "data_dir": "fr"})})
    assert column() == {"train": ["en"], "test": ["held"]}
    assert "data has 2 configs, and only its default, en, is read." in warnings()


def test_a_repository_without_a_default_lists_its_configs():
    put(REPOSITORY | {"README.md": card(ENGLISH, {"config_name": "fr"}, {"config_name": "not-downloaded"})})
    assert "has the configs en, fr, and none is the default" in (message := refusal(tokenizer="none"))
    assert message.endswith("as in data/en.")
    assert column(input="data/fr") == {"train": ["fr"]}


def test_a_repository_of_just_a_script_and_one_that_is_converted_in_part():
    put({"README.md": card(), "mine.py": SCRIPT})
    assert "has a loading script, mine.py, and no data" in refusal(tokenizer="none")
    put({"default/partial-train/0000.parquet": parquet({"text": ["a"]})})
    assert "data/default/partial-train: is only the start of its split" in refusal(tokenizer="none")
    assert column(input="data/default/partial-train") == column(input="data/*/partial-*") == {"train": ["a"]}


def test_the_class_is_the_folder_that_differs():
    put({f"train/n0{n}/images/{k}.png": png(k) for n in range(2) for k in range(2)} | {"val/images/0.png": png(9)})
    assert column("label") == {"train": [0, 0, 1, 1], "validation": [None]}


def test_a_label_has_one_meaning_in_all_sources():
    put({"train/cat/0.png": png(0), "train/dog/0.png": png(1), "val/dog/0.png": png(2)})
    assert column("label", input=["data/train", "data/val"]) == {"train": [0, 1], "validation": [1]}
    assert warnings(input=["data/train", "data/val"]) == ""


def test_a_single_class_is_warned_of():
    put({"train/images/0.png": png(0), "val/images/0.png": png(1)})
    assert "Every image of the source data has the label 0" in warnings()


def test_the_stray_file_is_named_and_the_bulk_decides(model):
    put({"LABELS.txt": "n01 first\n" * 20, **{f"train/n0{n % 2}/{n}.png": png(n) for n in range(6)}})
    assert refusal(tokenizer="none").startswith("data/LABELS.txt: is not an image, unlike the source's 6 other files")
    assert column("label", **proposed()) == {"train": [0, 0, 0, 1, 1, 1]}
    put({"a.py": "a = 1\n", "b.py": "b = 2\n", "logo.png": png(0) + bytes(50_000)}, "tree")
    assert by_init(model, "tree") == ["a = 1\n", "b = 2\n"]


FIRST = {"text": "a", "meta": {"id": 1}, "tags": [{"k": "x"}]}
LATER = {"text": "b", "meta": {"file": "f", "id": 2}, "tags": [{"k": "y", "v": 1}, None]}


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_a_later_file_widens_the_schema(kind):
    def content(*own):
        return "\n".join(map(json.dumps, own)) if kind == "jsonl" else parquet(pa.Table.from_pylist(list(own)))

    empty = {"text": "e", "meta": None, "tags": None}
    put({f"a.{kind}": content(FIRST, empty), f"b.{kind}": content(LATER)})
    assert rows()["train"] == [FIRST | {"meta": {"id": 1, "file": None}, "tags": [{"k": "x", "v": None}]}, empty, LATER]
    assert "the column `meta.file` does not fit" in failure(tokenizer="none", limit=9)


def test_a_date_past_the_year_9999_is_read(tmp_path):
    days = pa.array([3_000_000], pa.int32()).cast(pa.date32())
    times = pa.array([[1 << 62]]).cast(pa.list_(pa.timestamp("us")))
    put({"a.parquet": parquet({"n": [1], "day": days, "times": times})})
    build(**proposed())
    record = shardsmith.open("results")[0]
    assert (record["day"], record["times"]) == (np.datetime64("10183-09-21"), [np.datetime64(1 << 62, "us")])
    assert "10183-09-21" in runs.command(tmp_path, [runs.BIN / "shardsmith", "inspect", "results", "0"]).text


def test_a_shard_whose_checksum_holds_is_never_called_damaged(monkeypatch):
    put({"a.jsonl": jsonl(["a"])})
    build(tokenizer="none")
    monkeypatch.setattr(values, "restorer", lambda kind: int)
    with pytest.raises(shardsmith.ShardsmithError, match="is as it was written") as caught:
        shardsmith.open("results")[0]
    assert "damaged" not in str(caught.value).replace(str(Path.cwd()), "")
