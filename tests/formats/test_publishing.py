import hashlib
import json
import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from format_cases import RECORDS, SHARDED, contents, documents, drafts, packed, write

import shardsmith
from shardsmith import ShardsmithError
from shardsmith.dataset import index
from shardsmith.dataset.publish import publish, refuse_foreign
from shardsmith.dataset.shards import pack

BLOCK = documents(40, longest=100)
NPZ = {"npz": {}}


def tokens(block):
    return len(block.column(0).flatten())


def test_the_index_lists_every_shard_with_its_size_and_hash(tmp_path):
    write(tmp_path, BLOCK, SHARDED)
    rows, files = pq.read_table(tmp_path / "index.parquet").to_pylist(), contents(tmp_path)
    assert [(row["format"], row["first_record"], row["records"], row["tokens"]) for row in rows] == [
        (format, first, 20, tokens(BLOCK[first : first + 20])) for format in SHARDED for first in (0, 20)
    ]
    for row in rows:
        assert re.fullmatch(rf"train/{row['format']}/part00[01]-[0-9a-f]{{12}}\.\w+", row["path"])
        for file in [row, *row["companions"]]:
            content = files.pop(file["path"])
            assert (file["bytes"], file["sha256"]) == (len(content), hashlib.sha256(content).hexdigest())
    own_indexes = ["train/litdata/index.json", "train/mds/index.json", "train/megatron-prefixes.txt"]
    own_indexes += ["dataset_dict.json", "train/dataset_info.json", "train/state.json"]
    assert set(files) == {"README.md", "index.parquet", "manifest.json", *own_indexes}


def test_the_same_records_give_the_same_data_set_anywhere(tmp_path):
    write(tmp_path / "one", BLOCK, SHARDED)
    write(tmp_path / "two", documents(seed=1), SHARDED, parts=3)
    write(tmp_path / "two", BLOCK, SHARDED)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")


def test_every_record_is_accounted_for(tmp_path):
    chosen = {"mds": {}, "npz": {"compress": True}}
    parts = [
        packed(tmp_path, BLOCK[:10], chosen, source="web", dropped={"invalid": 1}, other={"repaired": 2}),
        packed(tmp_path, BLOCK[:0], chosen, source="books", dropped={"empty": 4}),
        packed(tmp_path, BLOCK[30:], chosen, split="validation"),
        packed(tmp_path, BLOCK[10:30], chosen, source="books", dropped={"duplicate": 8}, other={"repaired": 1}),
        packed(tmp_path, BLOCK[:0], chosen, source="blank", dropped={"empty": 16}),
        packed(tmp_path, BLOCK[:0], chosen, source="web", dropped={"empty": 32}),
        packed(tmp_path, BLOCK[:0], chosen, split="test", dropped={"empty": 64}),
    ]
    publish(tmp_path, parts, BLOCK.schema, chosen, {"config": {"eos": True}, "tokenizer": None})

    columns = ["source", "first_record", "read", "documents", "dropped_empty", "dropped_invalid", "dropped_duplicate"]
    for format in chosen:
        rows = shardsmith.open(tmp_path, format=format).index[columns].values.tolist()
        assert rows == [["web", 0, 43, 10, 32, 1, 0], ["books", 10, 48, 20, 20, 0, 8]]
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["config"], manifest["formats"]) == (1, {"eos": True}, chosen)
    sources = manifest["splits"]["train"].pop("sources")
    assert manifest["splits"]["train"] == {
        "records": 30,
        "tokens": tokens(BLOCK[:30]),
        "padding": 0,
        "read": 91,
        "documents": 30,
        "dropped": {"duplicate": 8, "empty": 52, "invalid": 1},
        "other": {"repaired": 3},
    }
    assert {name: (source["records"], source["read"]) for name, source in sources.items()} == {
        "web": (10, 43),
        "books": (20, 32),
        "blank": (0, 16),
    }
    assert len(shardsmith.open(tmp_path, "validation")) == 10
    assert manifest["splits"]["test"]["dropped"] == {"empty": 64}
    with pytest.raises(ShardsmithError, match="'test' has no records"):
        shardsmith.open(tmp_path, "test")


@pytest.mark.parametrize("name, expected", [("bert", 70 * 17), ("token_rows", 50 * 32), ("flat", 0)])
def test_which_column_counts_as_tokens(name, expected, tmp_path):
    write(tmp_path, RECORDS[name], {"mds": {}})
    assert shardsmith.open(tmp_path).index.tokens.sum() == expected


def test_a_right_shard_is_never_written_again_and_a_damaged_one_only_at_the_switch(tmp_path):
    write(tmp_path, BLOCK, NPZ, parts=1)
    (shard,) = tmp_path.glob("train/npz/*")
    before, content = shard.stat(), shard.read_bytes()
    write(tmp_path, BLOCK, NPZ, parts=1)
    assert (shard.stat().st_ino, shard.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)

    shard.write_bytes(content[:-1] + b"!")
    damaged = contents(tmp_path)
    part = packed(tmp_path, BLOCK, NPZ, stem="part000")
    assert contents(tmp_path) == damaged
    publish(tmp_path, [part], BLOCK.schema, NPZ, {})
    assert shard.read_bytes() == content


def test_a_failing_part_leaves_nothing(tmp_path):
    def blocks():
        yield BLOCK
        raise OSError("gone")

    for format in SHARDED:
        with pytest.raises(OSError, match="gone"):
            pack(blocks(), BLOCK.schema, format, {}, tmp_path, "train", "part", "id")
    assert not contents(tmp_path) and not drafts(tmp_path)


def test_our_old_files_go_and_other_files_stay(tmp_path):
    write(tmp_path, BLOCK, SHARDED)
    shutil.rmtree(tmp_path / ".shardsmith")
    packed(tmp_path, BLOCK, NPZ, split="never-published")
    (tmp_path / "train/mds/notes-0123456789ab.mds").write_text("mine")
    (tmp_path / "empty").mkdir()
    write(tmp_path, BLOCK, {"lmdb": {}}, parts=1)
    assert {path.name for path in tmp_path.iterdir()} == {
        *(".shardsmith", "README.md", "empty", "index.parquet", "manifest.json", "train")
    }
    assert {path.name: len(list(path.iterdir())) for path in (tmp_path / "train").iterdir()} == {"lmdb": 1, "mds": 1}
    assert (tmp_path / "train/mds/notes-0123456789ab.mds").read_text() == "mine"


def test_an_index_cannot_have_files_outside_the_output_removed(tmp_path):
    output, outside = tmp_path / "out", tmp_path / "precious"
    outside.write_text("mine")
    write(output, BLOCK, NPZ)
    earlier = index.read_earlier(output)
    earlier.rows[0]["path"], earlier.rows[1]["path"] = "../precious", str(outside)
    (output / "index.parquet").write_bytes(index.encode(earlier))
    write(output, BLOCK, NPZ)
    assert outside.exists()


@pytest.mark.parametrize(
    "damage, message", [(Path.unlink, "missing"), (lambda path: path.write_text("x"), "truncated")]
)
def test_no_manifest_over_a_damaged_file(damage, message, tmp_path):
    parts = [packed(tmp_path, BLOCK, NPZ)]
    damage(next(tmp_path.glob(".shardsmith/waiting/*")))
    with pytest.raises(ShardsmithError, match=message):
        publish(tmp_path, parts, BLOCK.schema, NPZ, {})
    assert not (tmp_path / "manifest.json").exists()


@pytest.mark.parametrize("obstacle", ["train/mds", "train/mds/index.json/mine"])
def test_an_obstacle_is_found_before_the_switch(obstacle, tmp_path):
    write(tmp_path, BLOCK, NPZ)
    (tmp_path / obstacle).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / obstacle).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ShardsmithError, match="in the way"):
        write(tmp_path, BLOCK, {"mds": {}})
    assert contents(tmp_path) == before


def test_no_manifest_over_formats_that_disagree(tmp_path):
    part = packed(tmp_path, BLOCK, NPZ)
    part.shards.update(packed(tmp_path, BLOCK[1:], {"mds": {}}).shards)
    with pytest.raises(ShardsmithError, match="disagree"):
        publish(tmp_path, [part], BLOCK.schema, {"npz": {}, "mds": {}}, {})


def test_no_records_at_all(tmp_path):
    with pytest.raises(ShardsmithError, match="all 3 that were read were dropped"):
        publish(tmp_path, [packed(tmp_path, BLOCK[:0], NPZ, dropped={"empty": 3})], BLOCK.schema, NPZ, {})


@pytest.mark.parametrize(
    "name, content",
    [
        ("manifest.json", b'{"format_version": 1}'),
        ("manifest.json", b"\xff"),
        ("index.parquet", b""),
        ("index.parquet", None),
    ],
)
def test_somebody_elses_manifest_or_index_is_refused(name, content, tmp_path):
    refuse_foreign(tmp_path / "absent")
    if content is None:
        pq.write_table(pa.table({"path": ["a"]}), tmp_path / name)
    else:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ShardsmithError, match=f"{name}: not written by Shardsmith"):
        shardsmith.Writer(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_somebody_elses_index_json_is_not_replaced(tmp_path):
    (tmp_path / "train/mds").mkdir(parents=True)
    (tmp_path / "train/mds/index.json").write_text("mine")
    with pytest.raises(ShardsmithError, match="in the way"):
        write(tmp_path, BLOCK, {"mds": {}})
    assert (tmp_path / "train/mds/index.json").read_text() == "mine"


@pytest.mark.parametrize("name", ["rejected.jsonl", "tokenizer/tokenizer.model"])
def test_extras_are_copied_replaced_and_removed(name, tmp_path):
    output, original = tmp_path / "out", tmp_path / "original"
    parts = write(output, BLOCK, NPZ)
    without = contents(output)
    for text in ("one", "two"):
        original.write_text(text)
        publish(output, parts, BLOCK.schema, NPZ, {}, extras={name: original})
        assert (output / name).read_text() == original.read_text() == text
        shutil.rmtree(output / ".shardsmith")
    publish(output, parts, BLOCK.schema, NPZ, {})
    assert contents(output) == without
    assert not (output / "tokenizer").exists()

    (output / name).parent.mkdir(exist_ok=True)
    (output / name).write_text("mine")
    with pytest.raises(ShardsmithError, match="in the way"):
        publish(output, parts, BLOCK.schema, NPZ, {}, extras={name: original})
    publish(output, parts, BLOCK.schema, NPZ, {})
    assert (output / name).read_text() == "mine"
