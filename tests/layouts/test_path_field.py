"""A record of a plain text file has the field `path`, which is written only if the config names it."""

import gzip
import io
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from layout_cases import column, put, rows, tar, zipped
from stage_runs import build, records, refusal, texts

import runs

FILES = {"a.txt": "one\n\ntwo\n", "b.txt": " \n", "sub/c é.txt.gz": gzip.compress(b"three\n"), "sub/d": "four\nfive"}
LINES = [("a.txt", "one"), ("a.txt", "two"), ("sub/c é.txt.gz", "three"), ("sub/d", "four"), ("sub/d", "five")]
TRANSFORMS = """
import pyarrow.compute as pc

def label(batch):
    return batch.append_column("top", pc.utf8_slice_codeunits(batch["path"], 0, 1))

def rename(batch):
    return batch.rename_columns({"text": "body"})
"""


def pairs(**config):
    found = rows(columns=["path", "text"], documents="line", **config)["train"]
    return [(row["path"], row["text"]) for row in found]


@pytest.mark.parametrize("source", ["data", "./data/", "data/**/*", "all.zip", "all.tar.gz"])
def test_it_is_the_path_within_the_source(source):
    put(FILES)
    put({"all.zip": zipped(FILES), "all.tar.gz": tar(FILES, "gz")}, ".")
    assert pairs(input=source) == LINES


def test_on_s3(s3):
    folder = s3.url()
    for name, content in {**FILES, "z.zip": zipped({"in/e.txt": "six"})}.items():
        s3.put(f"{folder}/{name}", content if isinstance(content, bytes) else content.encode())
    assert pairs(input=folder) == [*LINES, ("z.zip/in/e.txt", "six")]


def test_in_archives_that_only_a_job_opens(monkeypatch):
    monkeypatch.setattr("shardsmith.sources.listing.archives.members.MANY", 1)
    put({f"{number}.tar": tar({"x.txt": "one", "y.txt": "two"}) for number in range(2)})
    assert column("path", columns=["path"]) == {"train": ["0.tar/x.txt", "0.tar/y.txt", "1.tar/x.txt", "1.tar/y.txt"]}


@pytest.mark.parametrize("name", ["big.txt", "big.txt.gz"])
def test_every_part_of_a_large_file_has_it(name):
    lines = [f"line {number}" for number in range(300)]
    content = "\n".join(lines).encode()
    put({name: gzip.compress(content) if name.endswith("gz") else content})
    assert pairs(input=f"data/{name}", shard_size=1000) == [(name, line) for line in lines]


def test_skipped_lines_and_odd_names_do_not_shift_it():
    put({"a.txt": b"caf\xe9\none", "b\udce9.txt": "two", "c.txt": "three"})
    assert pairs(on_error="skip") == [("a.txt", "one"), ("b\\xe9.txt", "two"), ("c.txt", "three")]


def test_a_wider_source_gives_longer_paths():
    put(FILES)
    assert pairs(input="data/sub/d") == [("d", "four"), ("d", "five")]
    assert pairs(input="data/*/d") == LINES[3:]


def test_where_keep_and_a_pattern(model):
    put(FILES)
    build(tokenizer=model, documents="line", where="'sub/' in path", text="{path} {text}", keep={"file": "path"})
    assert texts() == [f"{path} {text}" for path, text in LINES[2:]]
    assert [record["file"] for record in records()] == [path for path, _ in LINES[2:]]


def test_it_is_not_written_unless_it_is_named():
    put({"a.txt": "one", "b.txt": "one", "c.txt": "two"})
    Path("tidy.py").write_text(TRANSFORMS)
    assert rows(where="path != 'a.txt'")["train"] == rows(dedup=True)["train"] == [{"text": "one"}, {"text": "two"}]
    assert rows(where="text == 'two'")["train"] == [{"text": "two"}]
    assert rows(text="{path}", dedup=True)["train"] == [{"text": text} for text in ("one", "one", "two")]
    assert rows(transform="tidy.py:label", limit=1)["train"] == [{"text": "one", "top": "a"}]
    assert rows(transform="tidy.py:label", limit=1, columns=["path"])["train"] == [{"path": "a.txt"}]
    assert rows(transform="tidy.py:rename", dedup=True)["train"] == [{"body": "one"}, {"body": "two"}]


def test_a_transform_gets_null_for_other_kinds_among_text_files():
    pq.write_table(pa.table({"text": ["two"]}), table := io.BytesIO())
    put({"a.txt": "one", "b.parquet": table.getvalue(), "c.csv": "text\nthree\n", "d.jsonl": runs.jsonl(["four"])})
    Path("tidy.py").write_text(TRANSFORMS)
    assert column("top", transform="tidy.py:label") == {"train": ["a", None, None, None]}


def test_other_kinds_have_no_such_field():
    put({"a.jsonl": runs.jsonl(["one"])})
    assert "there is no field `path`" in refusal(tokenizer="none", where="path == 'a.jsonl'")
