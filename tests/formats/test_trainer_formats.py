"""nanogpt, llmc, webdataset, merged Megatron and zstd: their layouts, a whole run, and its warnings."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import zstandard
from format_cases import RECORDS, contents, documents, plain, write

import runs
import shardsmith
from shardsmith import ShardsmithError, Writer, trainers
from shardsmith.core import schemas
from shardsmith.dataset import checks
from shardsmith.formats import llmc, tars
from shardsmith.storage.locations import at

MODELS = Path(__file__).parents[1] / "golden/models"
TEXTS = {"train": runs.texts(300), "validation": runs.texts(20, seed=1)}
CONFIG = {
    "input": "data",
    "tokenizer": str(MODELS / "bpe.model"),
    "shard_size": "20KB",
    "formats": ["nanogpt", "llmc", "webdataset", "megatron", "mds", "litdata"],
    "megatron": {"merge": True},
    "mds": {"compression": "zstd"},
    "litdata": {"compression": "zstd"},
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainers")
    for split, texts in TEXTS.items():
        runs.write(folder / f"data/{split}.jsonl", runs.jsonl(texts))
    return folder / "results", runs.run(folder, CONFIG)


def test_a_run_gives_the_tokenizers_ids_in_each_format(finished):
    results, done = finished
    for split, name in {"train": "train.bin", "validation": "val.bin"}.items():
        expected = runs.library_ids(CONFIG["tokenizer"], TEXTS[split])
        for format in CONFIG["formats"]:
            assert runs.ids(results, split=split, format=format) == expected, format
        assert np.fromfile(results / "nanogpt" / name, "<u2").tolist() == [id for ids in expected for id in ids]
        assert len((results / split / "megatron-prefixes.txt").read_text().splitlines()) == 1
    assert sorted(path.name for path in (results / "nanogpt").iterdir()) == ["train.bin", "val.bin"]
    assert len(shardsmith.open(results, format="llmc").index) > 1
    assert not checks.check(at(results)).faults
    said = " ".join(done.text.split())
    assert "whole global batch" in said and "`bos: true` and `eos: false`" in said and "`local:`" in said
    assert "Megatron has" not in said and "val.bin" not in said


def test_a_damaged_train_bin_is_repaired(finished):
    results, _ = finished
    before = contents(results)["nanogpt/train.bin"]
    (results / "nanogpt/train.bin").write_bytes(before[::-1])
    done = runs.command(results.parent, [runs.BIN / "shardsmith", "verify", "results", "--repair"])
    assert done.jobs == {"pack": 1, "index": 1} and contents(results)["nanogpt/train.bin"] == before


@pytest.mark.parametrize("kind", ["file", "trained"])
def test_nanogpt_refuses_a_large_vocabulary_before_any_job(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs.write(tmp_path / "a.jsonl", runs.jsonl(["a"]))
    model = json.loads((MODELS / "byte-level.json").read_bytes())

    def plan(size):
        model["model"]["vocab"]["last"] = size - 1
        (tmp_path / "model.json").write_text(json.dumps(model))
        tokenizer = {"file": "model.json", "trained": {"train": "byte-bpe", "vocab_size": size}}[kind]
        runs.configure(tmp_path, {"input": "a.jsonl", "tokenizer": tokenizer, "formats": ["nanogpt"]})
        return runs.plan(tmp_path)

    assert plan(65_536).jobs.by_id
    with pytest.raises(ShardsmithError, match="at most 65,536, and the tokenizer has 65,537"):
        plan(65_537)


def test_nanogpt_refuses_a_large_model_of_the_hub_before_any_job(tmp_path):
    runs.write(tmp_path / "a.jsonl", runs.jsonl(["a"]))
    config = {"input": "a.jsonl", "tokenizer": "google-bert/bert-base-multilingual-cased", "formats": ["nanogpt"]}
    assert "has 119,547" in runs.run(tmp_path, config, ok=False).text
    assert not list(tmp_path.glob("results/.shardsmith/cache/*/*"))


@pytest.mark.parametrize(("format", "id"), [("nanogpt", 65_536), ("nanogpt", -1), ("llmc", 2**32), ("llmc", -1)])
def test_an_id_that_would_wrap_is_refused(format, id, tmp_path):
    with pytest.raises(ShardsmithError, match=f"holds {id:,}, and {format} stores"), Writer(tmp_path, format) as writer:
        writer.write({"tokens": [[65_535, id]]})


def test_two_splits_cannot_share_val_bin(tmp_path):
    with Writer(tmp_path, "nanogpt", split="validation") as writer:
        writer.write(documents())
    with pytest.raises(ShardsmithError, match="another name"), Writer(tmp_path, "nanogpt", split="val") as writer:
        writer.write(documents())


@pytest.mark.parametrize(("dtype", "start"), [("uint16", [20240520, 1]), ("uint32", [20240801, 7])])
def test_llmc_has_its_header_and_ends_a_shard_at_its_limit(dtype, start, tmp_path, monkeypatch):
    monkeypatch.setattr(llmc, "MAX_BYTES", 20_000)
    block, found = documents(dtype=dtype), []
    write(tmp_path, block, {"llmc": {}}, parts=1)
    for path in shardsmith.open(tmp_path).index.path:
        header, ids = np.fromfile(tmp_path / path, "<i4", 256), np.fromfile(tmp_path / path, dtype, offset=1024)
        assert header.tolist() == [*start, len(ids), *[0] * 253] and 1024 + ids.nbytes <= 20_000
        found += ids.tolist()
    assert found == block.column(0).values.to_pylist()
    with pytest.raises(ShardsmithError, match="cannot hold a record of 10,000 tokens"):
        write(tmp_path, pa.record_batch({"tokens": pa.array([[0] * 10_000], block.schema[0].type)}), {"llmc": {}}, 1)


def test_a_merged_megatron_prefix_changes_with_its_content(tmp_path):
    """Megatron would otherwise take its cached sample index for the new files."""
    prefixes = set()
    for seed in 0, 1:
        write(tmp_path, documents(seed=seed), {"megatron": {"merge": True}})
        prefixes.add((tmp_path / "train/megatron-prefixes.txt").read_text())
    assert len(prefixes) == len(list(tmp_path.glob("train/megatron/*"))) == 2


def test_webdataset_members_are_adjacent_typed_and_without_times_or_owners(tmp_path):
    files = [b"\xff\xd8\xff" + bytes(20), b"\x89PNG\r\n\x1a\n" + bytes(504), b"RIFF1234WAVE", b"\xff\xd8\xff", b""]
    images = [{"bytes": content, "path": None if number else "a.jpg"} for number, content in enumerate(files)]
    block = pa.record_batch({"image": [*images, {"bytes": None}, None], "label": range(7)})
    write(tmp_path, block, {"webdataset": {}}, parts=1)
    with tarfile.open(next(tmp_path.glob("train/webdataset/*.tar"))) as tar:
        assert {(own.mtime, own.uid, own.gid, own.uname, own.gname) for own in tar} == {(0, 0, 0, "", "")}
        assert [own.name[22:] for own in tar] == [
            *("0.image.bytes.jpg", "0.image.path.txt", "0.label.cls", "1.image.bytes.png", "1.label.cls"),
            *("2.image.bytes.wav", "2.label.cls", "3.image.bytes.bin", "3.label.cls", "4.image.bytes.bin"),
            *("4.label.cls", "5.image.mp", "5.label.cls", "6.label.cls"),
        ]
        assert [tar.extractfile(own).read() for own in tar if ".bytes." in own.name] == files
    assert list(shardsmith.open(tmp_path)) == block.to_pylist()


def test_what_webdataset_cannot_store_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tars, "MAX_SIZE", 1000)
    for value, message in [(None, "null in every column"), ([1, None], "null among"), ([1] * 200, "8 GiB or more")]:
        with pytest.raises(ShardsmithError, match=message):
            write(tmp_path, pa.record_batch({"ids": [[1], value]}), {"webdataset": {}}, parts=1)


@pytest.mark.parametrize("format", ["mds", "litdata"])
def test_a_compressed_shard_is_small_and_its_index_has_the_unpacked_size(format, tmp_path):
    for split in "validation", "train":  # The second Writer takes the first one's sizes from index.parquet.
        with Writer(tmp_path, format, split=split, compression="zstd") as writer:
            writer.write(RECORDS["strings"])
    (path,) = tmp_path.glob(f"validation/{format}/*zstd*")
    size, listed = len(zstandard.decompress(path.read_bytes())), json.loads(path.with_name("index.json").read_bytes())
    assert size == (listed["shards"][0]["raw_data"]["bytes"] if format == "mds" else listed["chunks"][0]["chunk_bytes"])
    assert path.stat().st_size < size / 6
    assert plain(list(shardsmith.open(tmp_path, "validation"))) == RECORDS["strings"].to_pylist()
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    with pytest.raises(ShardsmithError, match="damaged"):
        shardsmith.open(tmp_path, "validation")[0]


def warnings_of(format, tokens, vocab_size=50_257, dtype="uint16", shuffle=False):
    """`tokens` has those of each shard, by split."""
    manifest = {
        "formats": {format: {}},
        "config": {"shuffle": shuffle, "columns": None, "sequence_length": None},
        "splits": {split: {"records": 1} for split in tokens},
        "tokenizer": {"vocab_size": vocab_size, "added": {"bos": 0, "eos": None}},
        "schema": schemas.to_json(pa.schema({"tokens": pa.list_(pa.type_for_alias(dtype))})),
    }
    rows = [{"format": format, "split": split, "path": "x", "tokens": own} for split in tokens for own in tokens[split]]
    return " ".join(trainers.warnings(trainers.Output("results", manifest), rows))


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([10**6], []),
        ([10**6, 0], []),
        ([10**6] * 2, ["one epoch"]),
        ([10**6, 900], ["one epoch", "one has 900 tokens"]),
        ([10**6] * 340, ["one epoch", "1,023 files open"]),
        ([10**6] * 32_767, ["one epoch", "files open", "at most 32,766"]),
    ],
)
def test_each_way_in_which_megatrons_prefixes_fail_is_named(tokens, expected):
    said = warnings_of("megatron", {"train": tokens, "validation": [5]})
    assert ("`megatron: {merge: true}`" in said) == bool(expected)
    assert all(words in said for words in expected) and said.count(";") == max(0, len(expected) - 1)


def test_the_warnings_for_llmc_and_nanogpt():
    large = {"train": [10**8], "validation": [10**6]}
    assert not warnings_of("llmc", large) and not warnings_of("nanogpt", large)
    assert "smaller batch" in warnings_of("llmc", {"train": [10**8], "validation": [524_288]})
    assert "`shuffle: true`" in warnings_of("llmc", {"train": [10**8, 5]})
    assert "Raise `shard_size`" in warnings_of("llmc", {"train": [400_000] * 2}, shuffle=0)
    assert "only uint16" in warnings_of("llmc", large, dtype="int32")
    assert not warnings_of("llmc", large, 128_256, "uint32")
    assert "Set `validation`" in warnings_of("nanogpt", {"train": [10**8]})
    assert "{'vocab_size': 65536}" in warnings_of("nanogpt", large, 65_536)
