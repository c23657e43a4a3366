"""`shardsmith verify`, and what `--repair` makes of damage."""

import json
import os
import shutil

import numpy as np
import pyarrow as pa
import pytest
from storage_cases import contents, flip, prepare, verify

import runs
import shardsmith
from shardsmith import ShardsmithError, formats
from shardsmith.cli.commands.repair import repair
from shardsmith.core.counts import Counts
from shardsmith.dataset import checks, manifest, origin
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.publish import publish
from shardsmith.dataset.shards import pack, pack_merged
from shardsmith.storage.locations import at

DAMAGES = {"deleted": os.unlink, "truncated": lambda path: os.truncate(path, 100), "flipped": flip}
VARIANTS = [*((name, {}) for name in runs.ID_FORMATS), ("lmdb", {"value": "msgpack"}), ("lmdb", {"value": "pickle"})]
VARIANTS += [("megatron", {"merge": True}), ("mds", {"compression": "zstd"}), ("litdata", {"compression": "zstd"})]


def faults(folder, **options):
    return [(fault.path, fault.problem) for fault in checks.check(at(folder), **options).faults]


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_to_any_file_is_found(copy, damage):
    files = contents(copy)
    del files["README.md"]  # The user may edit it.
    assert not faults(copy) and len(files) == 13
    for path in files.keys() - {"manifest.json"}:
        DAMAGES[damage](copy / path)
        assert [found for found, _ in faults(copy)] == [path]
        (copy / path).write_bytes(files[path])


def test_no_flipped_bit_in_the_manifest_goes_unseen(copy):
    text = (copy / "manifest.json").read_bytes()
    for place in range(0, len(text), 7):
        flip(copy / "manifest.json", place)
        try:
            assert [path for path, _ in faults(copy)] == ["manifest.json"]
        except ShardsmithError as error:
            assert "damaged" in str(error)
        (copy / "manifest.json").write_bytes(text)


@pytest.mark.parametrize(("format", "options"), VARIANTS)
def test_counts_and_ids_are_checked_in_every_format(tmp_path, format, options):
    block = pa.record_batch({"tokens": pa.array([[1, 2], [], [3] * 2000, [5, 99, 0]], pa.large_list(pa.uint16()))})

    def problems(vocab_size=100, **claims):
        arguments = [block], block.schema, format, options, tmp_path, "train"
        (shard,) = pack_merged(*arguments) if formats.merges(format, options) else pack(*arguments, "a", "id")
        counts = Counts(4, {"empty": 0})
        part = PackedPart("train", "a", counts, Size(4, 2005), {format: [shard | claims]})
        facts = {"file": "tokenizer/tokenizer.model", "vocab_size": vocab_size}
        publish(tmp_path, [part], block.schema, {format: options}, {"tokenizer": facts})
        return [problem for _, problem in faults(tmp_path, allow_pickle=True)]

    assert problems() == []
    assert problems(records=3) == ["holds 4 records, but the index says 3"]
    assert problems(tokens=7) == ["holds 2,005 tokens, but the index says 7"]
    assert problems(vocab_size=99) == ["holds the id 99, but the tokenizer's are 0 to 98"]
    assert checks.check(at(tmp_path)).skips_pickles == (not faults(tmp_path)) == (options.get("value") == "pickle")


def test_the_manifests_counts_must_add_up(copy):
    content = manifest.read(copy)
    content["splits"]["train"]["dropped"]["empty"] = 10**6
    (copy / manifest.NAME).write_bytes(manifest.encode(content))
    assert "what was read or added is not" in faults(copy)[0][1]


def test_just_the_damaged_shards_are_rebuilt(copy, finished, tmp_path):
    assert "is sound: 12 files" in verify(tmp_path, "results").last_line
    shards = [*sorted(copy.glob("train/mds/*.mds")), *sorted(copy.glob("train/npz-offsets/*"))[:1]]
    for damage, path in zip(DAMAGES.values(), shards, strict=True):
        damage(path)
    flip(copy / "tokenizer/tokenizer.model")
    found = verify(tmp_path, "results", ok=False)
    assert "damage in 4 files" in found.last_line and all(str(path) in found.text for path in shards)
    assert verify(tmp_path, "results", "--repair", "-j", "2").jobs == {"pack": 3, "index": 1}
    assert contents(copy) == contents(finished / "results")


def test_a_damaged_index_is_rebuilt_first(copy, finished, tmp_path):
    os.truncate(copy / "index.parquet", 100)
    flip(next(copy.glob("train/npz/*")))
    assert verify(tmp_path, copy, "--repair").jobs == {"pack": 1, "index": 2}
    assert contents(copy) == contents(finished / "results")


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("changed", "its inputs, its tokenizer or Shardsmith have changed"),
        ("gone", r"nothing was changed\. .*data"),
        ("elsewhere", "not on this machine"),
        ("copied", "lacks .shardsmith/origin.json"),
    ],
)
def test_nothing_is_lost_where_it_cannot_be_repaired(copy, finished, tmp_path, case, message):
    shutil.copy(finished / "sp.model", tmp_path)
    if case == "changed":
        shutil.copytree(finished / "data", tmp_path / "data")
        runs.write(tmp_path / "data/a.jsonl", runs.jsonl(["other"]))
    directory = tmp_path / "absent" if case == "elsewhere" else tmp_path
    (copy / origin.NAME).write_text(json.dumps({**origin.read(at(copy))._asdict(), "directory": str(directory)}))
    if case == "copied":
        shutil.rmtree(copy / ".shardsmith")
    for path in next(copy.glob("train/npz/*")), copy / "index.parquet":
        flip(path)
        before = contents(copy)
        with pytest.raises(ShardsmithError, match=message):
            repair(str(copy), checks.check(at(copy)), [])
        assert contents(copy) == before


def test_a_writers_data_set_cannot_be_repaired(tmp_path):
    with shardsmith.Writer(tmp_path) as writer:
        writer.write({"label": np.arange(100)})
    flip(next(tmp_path.glob("train/mds/*.mds")))
    before = contents(tmp_path)
    assert "a Writer made it" in verify(tmp_path, ".", "--repair", ok=False).last_line
    assert contents(tmp_path) == before


def test_a_shard_that_is_rebuilt_differently_is_not_published(tmp_path):
    prepare(tmp_path, tokenizer="none", formats=["mds"])
    runs.run(tmp_path)
    flip(tmp_path / "data/a.jsonl", len('{"text": "'))
    next(tmp_path.glob("results/train/mds/a-*")).unlink()
    before = contents(tmp_path / "results")
    assert "not what was there before" in verify(tmp_path, "results", "--repair", ok=False).text
    assert contents(tmp_path / "results") == before
