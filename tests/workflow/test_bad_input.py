"""The last line on the terminal names the file, the place and the cure. `runs.command` rules out a traceback."""

import gzip

import pytest

import runs
from runs import ids, jsonl, library_ids, run, texts, write

GOOD = jsonl(texts(2))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.jsonl", GOOD + b'{"text": "cut\n' + GOOD, ["a.jsonl, line 3", "JSON", "on_error: skip"]),
        ("a.jsonl", GOOD + b'{"body": "x"}\n', ["a.jsonl, line 3", "body", "`text"]),
        ("a.jsonl.gz", gzip.compress(GOOD)[:-9], ["a.jsonl.gz", "cut short", "again"]),
        ("a.jsonl.gz", gzip.compress(jsonl(texts(2000)))[:-9], ["a.jsonl.gz", "cut short", "again"]),
        ("a.txt", "one\ncrème\n".encode("cp1252"), ["a.txt, line 2", "UTF-8", "encoding"]),
    ],
    ids=["json", "field", "small archive", "big archive", "encoding"],
)
def test_bad_files(tmp_path, model, name, content, words):
    write(tmp_path / name, content)
    line = run(tmp_path, {"input": name, "tokenizer": model, "shard_size": "20KB"}, ok=False).last_line
    assert [word for word in words if word not in line] == [], line
    assert not (tmp_path / "results/manifest.json").exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"input": "*.parquet"}, ["No data file matches", "*.parquet"]),
        ({"tokenizer": "gone.model"}, ["gone.model: no such file", "Set `tokenizer`"]),
        ({"tokenizer": "broken.model"}, ["broken.model", "damaged", "again"]),
        ({"tokenizer": "empty.model"}, ["empty.model", "damaged", "again"]),
        ({"tokenizer": "pointer.model"}, ["pointer.model", "git lfs pull"]),
        ({"eos": "<|stop|>"}, ["`eos`", "no token '<|stop|>'"]),
        ({"fromats": ["npz"]}, ["mine.yaml", "Did you mean `formats`?"]),
        ({"tokenizer": "none"}, ["npz", "text"]),
        ({"tokenizer": {"train": "bpe"}}, ["vocab_size"]),
        ({"output": "{a}"}, ["`output`", "braces"]),
        ({"output": "a.jsonl"}, ["a.jsonl", "output"]),
    ],
    ids=lambda value: str(*value.values()) if isinstance(value, dict) else "",
)
def test_bad_configs(tmp_path, model, change, words):
    write(tmp_path / "a.jsonl", GOOD)
    with open(model, "rb") as file:
        write(tmp_path / "broken.model", file.read(1000))
    write(tmp_path / "empty.model", b"")
    write(tmp_path / "pointer.model", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n")
    line = run(tmp_path, {"input": "a.jsonl", "tokenizer": model, **change}, ok=False).last_line
    assert [word for word in words if word not in line] == [], line


def test_broken_yaml_names_its_line(tmp_path):
    write(tmp_path / "config.yaml", b"tokenizer: none\ninput: *.txt\n")
    for arguments in runs.SHARDSMITH, [*runs.SNAKEMAKE, "-j", "1"]:
        assert "config.yaml, line 2: is not YAML" in runs.command(tmp_path, arguments, ok=False).last_line


def test_a_foreign_manifest_is_left_alone(tmp_path, model):
    write(tmp_path / "a.jsonl", GOOD)
    write(tmp_path / "results/manifest.json", b'{"mine": 1}')
    assert "not written by Shardsmith" in run(tmp_path, {"input": "a.jsonl", "tokenizer": model}, ok=False).last_line
    assert runs.manifest(tmp_path / "results") == {"mine": 1}


def test_finished_shards_outlast_a_bad_file(tmp_path, model):
    write(tmp_path / "data/a.jsonl", jsonl(texts(50)))
    write(tmp_path / "data/b.jsonl", jsonl(texts(50, 1)) + b"{")
    config = {"input": "data", "tokenizer": model, "shard_size": "12KB"}
    assert "data/b.jsonl, line 51" in run(tmp_path, config, "--keep-going", ok=False).last_line
    write(tmp_path / "data/b.jsonl", jsonl(texts(50, 1)))
    assert run(tmp_path).jobs == {"encode": 1, "pack": 1, "index": 1}
    assert ids(tmp_path / "results") == library_ids(model, texts(50) + texts(50, 1))
