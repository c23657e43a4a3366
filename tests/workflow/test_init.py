"""`shardsmith init` on data as people have it. Some of its configs are run; the rest are planned and read."""

import argparse
import gzip
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from layout_cases import png

import runs
import shardsmith
from runs import jsonl, texts, write
from shardsmith import sources
from shardsmith.cli.commands import init
from shardsmith.cli.survey.draft import Draft
from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline.config import read

DOCUMENTS, LINES = texts(30), texts(30, lines=1)
FRENCH = ["The ferry leaves at nine.", "Crème brûlée costs 7 €."]
RUSSIAN = [
    "Паром уходит в девять часов утра и возвращается вечером.",
    "Чайки ждут хлеба в гавани, пока стоит туман.",
] * 5
POLISH = ["Prom odpływa o dziewiątej i wraca późnym wieczorem.", "Mewy czekają na chleb, aż świt rozproszy gęstą mgłę."]
TURKISH = ["Vapur sabah dokuzda kalkıyor ve akşam geç dönüyor.", "Martılar sis dağılana kadar iskelede bekliyor."]
ODD = "a: #{b} \"c'\n"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def records(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def parquet(**columns):
    pq.write_table(pa.table(columns), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def config_for(folder, files, *arguments):
    for name, content in files.items():
        write(folder / name, content if isinstance(content, bytes) else content.encode())
    assert init.main(argparse.ArgumentParser(), [*arguments, "-o", "mine.yaml"])
    return read(folder / "mine.yaml")


def documents_of(folder):
    """By split, as the jobs would read them."""
    found = {}
    for own in runs.plan(folder).input.sets:
        blocks = sources.read([sources.Span(file.path) for file in own.files], own.reading, sources.Tally())
        found.setdefault(own.split, []).extend(text for block in blocks for text in block["text"].to_pylist())
    return found


FORMS = {
    "nested": {"a.jsonl.gz": gzip.compress(records({"id": "x", "page": {"words": text}} for text in DOCUMENTS))},
    "beside-html": {"a.jsonl": records({"html": f"<p>{text * 3}</p>", "text": text} for text in DOCUMENTS)},
    "drifting": {"a.jsonl": records({"content": text, "n": [n, "x", {}][n % 3]} for n, text in enumerate(DOCUMENTS))},
    "odd-field": {"a.jsonl": records({ODD: text} for text in DOCUMENTS)},
    "array": {"a.json": json.dumps([{"no": text} for text in DOCUMENTS], indent=2)},
    "csv": {"a.csv": "Reviews\nid;Review\n" + "".join(f'{n};"{text}"\n' for n, text in enumerate(DOCUMENTS))},
    "parquet": {"a.parquet": parquet(n=range(30), story=DOCUMENTS), "get.sh": "wget\n"},
    "separator": {"a.txt": "\r\n<|endoftext|>\r\n".join(DOCUMENTS)},
    "paragraphs": {"a.txt": "\n\n".join(DOCUMENTS)},
    "files": {f"{n:02}.txt": text for n, text in enumerate(DOCUMENTS)} | {"cover.pdf": b"%PDF-1.4"},
    "utf-16": {"a.jsonl": jsonl(DOCUMENTS).decode().encode("utf-16-le")},
    "only-test": {"test.jsonl": jsonl(DOCUMENTS)},
    "vocabulary": {"a.txt": "\n\n".join(DOCUMENTS), "vocab.txt": "a\nb\n", "merges.txt": "a b\n"},
    "two-kinds": {"a.jsonl": jsonl(DOCUMENTS[:20]), "b.parquet": parquet(body=DOCUMENTS[20:])},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_its_documents(tmp_path, form):
    config = config_for(tmp_path, {f"data/{name}": content for name, content in FORMS[form].items()})
    assert "on_error" not in config
    assert documents_of(tmp_path) == {"train": DOCUMENTS}


@pytest.mark.parametrize(
    ("lines", "encoding"),
    [
        (LINES, "utf-8"),
        (FRENCH, "cp1252"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "utf-16-be"),
        (POLISH, "cp1250"),
        (POLISH, "iso8859-2"),
        (["The ferry leaves at nine."] * 2000 + POLISH, "cp1250"),
        (TURKISH, "cp1254"),
    ],
)
def test_lines_and_their_encoding(tmp_path, lines, encoding):
    config_for(tmp_path, {"a.txt": "\n".join(lines).encode(encoding)}, "a.txt")
    assert documents_of(tmp_path) == {"train": lines}


def test_one_stray_byte_does_not_garble_the_rest(tmp_path):
    config = config_for(tmp_path, {"a.txt": "\n".join(LINES).encode() + b"\ncaf\xe9 noir\n"}, "a.txt")
    assert "encoding" not in config and config["on_error"] == "skip"
    assert "a.txt, at 31" in (tmp_path / "mine.yaml").read_text()


def test_token_ids_are_not_taken_for_utf16(tmp_path):
    ids = np.random.default_rng(0).zipf(1.1, 5000) % 32_000
    with pytest.raises(ShardsmithError, match="is binary"):
        config_for(tmp_path, {"data/train.bin": ids.astype(np.uint16).tobytes()})


def test_a_tokenizer_among_the_data_is_used_and_not_read(tmp_path, model):
    shutil.copy(model, tmp_path / "sp.model")
    config = config_for(tmp_path, {"a.jsonl": jsonl(DOCUMENTS), "val.jsonl": jsonl(LINES)})
    assert config["tokenizer"] == "sp.model"
    assert documents_of(tmp_path) == {"train": DOCUMENTS, "validation": LINES}


def test_a_config_among_the_data_is_not_read(tmp_path):
    config_for(tmp_path, {"a.txt": "\n".join(LINES)})
    assert documents_of(tmp_path) == {"train": LINES}


def test_text_runs_as_it_is_under_any_name(tmp_path):
    write(tmp_path / ODD / "a.jsonl", records({"body": text} for text in DOCUMENTS))
    command = [str(runs.BIN / "shardsmith"), "init", ODD]
    assert "`shardsmith run` does it" in runs.command(tmp_path, command).last_line
    runs.command(tmp_path, runs.SHARDSMITH)
    data = shardsmith.open(tmp_path / "results")
    assert [data.decode(number) for number in range(len(data))] == DOCUMENTS

    write(tmp_path / "config.yaml", b"mine")
    assert "--force" in runs.command(tmp_path, command, ok=False).last_line
    assert (tmp_path / "config.yaml").read_bytes() == b"mine"
    runs.command(tmp_path, [*command, "--force"])
    assert read(tmp_path / "config.yaml")["output"] == "results-2"


KEPT = {
    "folders": (
        {"train/cat/1.jpg": png(1), "train/dog/2.PNG": png(2), "val/dog/3.jpeg": png(3), "classes.txt": "c"},
        {"image": png(2), "label": 1},
    ),
    "hub-images": (
        {"a.parquet": parquet(img=[{"bytes": b"one", "path": "1"}, {"bytes": b"two", "path": None}], label=[3, 4])},
        {"img": b"two", "label": 4},
    ),
    "ids": (
        {"a.parquet": parquet(text=["a b", "c"], input_ids=[[1, 2], [3]], attention_mask=[[1, 1], [1]])},
        {"input_ids": [3], "attention_mask": [1]},
    ),
}


@pytest.mark.parametrize("form", KEPT)
def test_images_and_ids_run_as_they_are(tmp_path, form):
    files, second = KEPT[form]
    config_for(tmp_path, {f"data/{name}": content for name, content in files.items()})
    runs.run(tmp_path)
    record = shardsmith.open(tmp_path / "results")[1]
    assert {name: value.tolist() if hasattr(value, "tolist") else value for name, value in record.items()} == second


def test_an_id_is_not_taken_for_the_text(tmp_path):
    chats = ({"id": f"chat-{n}", "messages": [{"content": text}]} for n, text in enumerate(DOCUMENTS))
    assert config_for(tmp_path, {"a.jsonl": records(chats)}, "a.jsonl")["tokenizer"] == "none"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty files"), (b" \n", "no text"), (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS")],
)
def test_what_is_no_data_gets_an_error_and_no_config(tmp_path, content, cause):
    with pytest.raises(ShardsmithError, match=cause):
        config_for(tmp_path, {"data/a.txt": content})
    assert not (tmp_path / "mine.yaml").exists()


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text() | st.sampled_from(["no", "null", "1e3", "2024_01", "a/**/*.txt", "\x85", "\u2028", "\ufeff", "~"]))
def test_any_text_stays_text_in_the_config(text):
    draft = Draft()
    draft.note(text)
    draft.set("input", [text, {"path": text}])
    draft.set("columns", {text: text}, text)
    assert yaml.safe_load(draft.text()) == {"input": [text, {"path": text}], "columns": {text: text}}


def test_data_on_s3(tmp_path, s3):
    url = s3.url()
    s3.put(f"{url}/a.jsonl.gz", gzip.compress(records({"body": text} for text in DOCUMENTS)))
    s3.put(f"{url}/val.jsonl.gz", gzip.compress(records({"body": text} for text in LINES)))
    s3.put(f"{url}/cover.pdf", b"%PDF-1.4")
    assert config_for(tmp_path, {}, url)["input"].startswith(url)
    assert documents_of(tmp_path) == {"train": DOCUMENTS, "validation": LINES}
