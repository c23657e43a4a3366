import json
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from format_cases import ALL_FORMATS, CASES, RECORDS, SHARDED, contents, documents, drafts, plain, write

import runs
import shardsmith
from shardsmith import ShardsmithError, formats
from shardsmith.dataset.shards import pack, pack_merged
from shardsmith.formats import arrow, disk, megatron, parquet, samples


def pack_one(output, blocks, format, options=None):
    if formats.merges(format, options or {}):
        return pack_merged(blocks, blocks[0].schema, format, options or {}, output, "train")
    return pack(blocks, blocks[0].schema, format, options or {}, output, "train", "part000", "id")


def kinds(value):
    if isinstance(value, dict):
        return [(name, kinds(item)) for name, item in value.items()]
    if isinstance(value, list):
        return [kinds(item) for item in value]
    return (value.dtype, value.shape) if isinstance(value, np.ndarray) else type(value)


@pytest.mark.parametrize("case", CASES)
def test_records_come_back_the_same_from_every_format(case, tmp_path):
    format, options, block = CASES[case]
    write(tmp_path, block, {"parquet": {}, format: options})
    records = list(shardsmith.open(tmp_path, format=format, allow_pickle=True))
    assert plain(records) == block.to_pylist()
    assert kinds(records) == kinds(list(shardsmith.open(tmp_path, format="parquet")))
    assert not drafts(tmp_path)


def test_number_lists_are_arrays_of_the_schemas_type_and_the_rest_is_plain(tmp_path):
    write(tmp_path, RECORDS["flat"], {"mds": {}})
    record = dict(kinds(shardsmith.open(tmp_path)[3]))
    assert [record[name] for name in ("text", "image", "uint8", "float16", "bool")] == [str, bytes, int, float, bool]
    assert record["bool grid"] == (np.dtype(bool), (2, 3))
    assert record["uint32s"][0] == np.uint32


@pytest.mark.parametrize("case", CASES)
def test_bytes_depend_neither_on_blocks_nor_on_spilling(case, tmp_path, monkeypatch):
    format, options, block = CASES[case]
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 3000)
    monkeypatch.setattr(arrow, "BATCH_BYTES", 3000)
    whole = pack_one(tmp_path / "whole", [block], format, options)
    monkeypatch.setattr(disk, "SPOOL_MEMORY", 700)
    pieces = [block[:0], block[:1], block[1:12], pa.concat_batches([block[12:15]]), block[15:15], block[15:]]
    assert pack_one(tmp_path / "pieces", pieces, format, options) == whole


@pytest.mark.parametrize(
    "format, options", [*SHARDED.items(), ("npz", {"compress": True}), ("mds", {"compression": "zstd"})]
)
def test_blocks_larger_than_a_step(format, options, tmp_path):
    block = documents(70_000, longest=400, dtype="uint32")
    receipts = write(tmp_path, block, {format: options}, parts=1)
    assert pack_one(tmp_path, [block[:33_333], block[33_333:]], format, options) == receipts[0].shards[format]
    chosen = list(range(0, 70_000, 97))
    assert plain(shardsmith.open(tmp_path)[chosen]) == block.take(chosen).to_pylist()


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_no_records_give_no_shard(format, tmp_path):
    assert pack_one(tmp_path, [documents()[:0]], format) == []
    assert contents(tmp_path) == {}


def test_records_without_a_single_token(tmp_path):
    write(tmp_path, pa.record_batch({"tokens": pa.array([[], []], pa.list_(pa.uint16()))}), ALL_FORMATS)
    for format in runs.ID_FORMATS:
        assert plain(shardsmith.open(tmp_path, format=format)[:]) == [{"tokens": []}] * 2
    assert (tmp_path / "train/megatron-prefixes.txt").read_text() == ""


@pytest.mark.parametrize("format", ["lmdb", "mds", "litdata", "parquet", "arrow"])
def test_dictionaries_views_and_metadata_are_only_storage(format, tmp_path):
    columns = {
        "kind": pa.array(["cat", "dog", "cat"]).dictionary_encode(),
        "text": pa.array(["a", "b" * 20, ""], pa.string_view()),
        "id": pa.array([b"ab", b"cd", b"ef"], pa.binary(2)),
        "ids": pa.array([[1], [2], []], pa.list_(pa.field("element", pa.int32(), nullable=False))),
    }
    block = pa.record_batch(columns, metadata={"made": "yesterday"})
    write(tmp_path, block, {format: {}})
    assert plain(list(shardsmith.open(tmp_path))) == block.to_pylist()
    assert not any(b"yesterday" in content for content in contents(tmp_path).values())


def test_npz_is_one_flat_aligned_array_with_offsets_outside_its_folder(tmp_path):
    column = documents().column(0)
    (part,) = write(tmp_path, documents(), {"npz": {}}, parts=1)
    ((archive, offsets),) = (shard["files"] for shard in part.shards["npz"])
    assert offsets["path"] == archive["path"].replace("/npz/", "/npz-offsets/").replace(".npz", ".npy")
    assert np.load(tmp_path / offsets["path"]).dtype == np.int64
    assert np.load(tmp_path / offsets["path"]).tolist() == column.offsets.to_pylist()
    with np.load(tmp_path / archive["path"]) as arrays:
        assert arrays.files == ["tokens"]
        assert arrays["tokens"].tolist() == column.values.to_pylist()
    assert (tmp_path / archive["path"]).read_bytes().index(column.values.to_numpy().tobytes()) % 64 == 0
    with zipfile.ZipFile(tmp_path / archive["path"]) as file:
        assert file.testzip() is None
        assert file.infolist()[0].date_time == (1980, 1, 1, 0, 0, 0)


def test_parquet_row_groups_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 50 * 104)
    write(tmp_path, RECORDS["strings"], {"parquet": {}}, parts=1)
    metadata = pq.read_metadata(next(tmp_path.glob("train/parquet/*")))
    assert [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)] == [50, 50, 20]
    assert [int(record["text"]) for record in shardsmith.open(tmp_path)[[119, 0, 50, 49]]] == [119, 0, 50, 49]


def test_arrow_records_are_found_in_any_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(arrow, "BATCH_BYTES", 50 * 104)
    write(tmp_path, RECORDS["strings"], {"arrow": {}}, parts=1)
    assert [len(batch) for batch in pa.ipc.open_stream(next(tmp_path.glob("train/arrow/*")).read_bytes())] == [
        50,
        50,
        20,
    ]
    assert [int(record["text"]) for record in shardsmith.open(tmp_path)[[119, 0, 50, 49]]] == [119, 0, 50, 49]
    assert list(shardsmith.open(tmp_path)) == RECORDS["strings"].to_pylist()


def test_what_lies_beneath_a_null_does_not_reach_an_arrow_file(tmp_path):
    def masked(array):
        own = array.buffers()[1 : array.type.num_buffers]
        children = (
            [array.field(0)] if pa.types.is_struct(array.type) else [array.values] if array.type.num_fields else None
        )
        return pa.Array.from_buffers(array.type, 2, [pa.py_buffer(b"\1"), *own], children=children)

    def shard(hidden):
        text, numbers = pa.array(["a", hidden]), pa.array([1, len(hidden)])
        nested = pa.StructArray.from_arrays([text], ["text"]), pa.FixedSizeListArray.from_arrays(numbers, 1)
        columns = [*map(masked, (text, numbers, *nested)), pa.ListArray.from_arrays([0, 0, 2], masked(numbers))]
        return pack_one(tmp_path, [pa.record_batch(columns, names=list("abcde"))], "arrow")

    assert shard("secret") == shard("")


@pytest.mark.parametrize("format", ["mds", "litdata"])
def test_a_shard_ends_before_its_offsets_would_wrap(format, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "MAX_BYTES", 3000)
    block = RECORDS["strings"]
    shards = write(tmp_path, block, {format: {}}, parts=1)[0].shards[format]
    assert len(shards) == 5
    assert all(3000 - 108 < shard["files"][0]["bytes"] <= 3000 for shard in shards[:-1])
    assert list(shardsmith.open(tmp_path)) == block.to_pylist()
    assert pack_one(tmp_path, [block[i : i + 1] for i in range(len(block))], format) == shards
    with pytest.raises(ShardsmithError, match="cannot hold a record of 3,004 bytes"):
        pack_one(tmp_path, [pa.record_batch({"text": ["short", "x" * 3000]})], format)
    assert not drafts(tmp_path)


def test_numbers_that_would_wrap_are_refused(tmp_path, monkeypatch):
    with pytest.raises(ShardsmithError, match="2,147,483,648, too large for the int32"):
        pack_one(tmp_path, [pa.record_batch({"tokens": pa.array([[1, 2**31]], pa.list_(pa.uint32()))})], "megatron")
    with pytest.raises(ShardsmithError, match="too large for the int64"):
        pack_one(tmp_path, [pa.record_batch({"hash": pa.array([2**63], pa.uint64())})], "litdata")
    monkeypatch.setattr(megatron, "MAX_LENGTH", 100)
    with pytest.raises(ShardsmithError, match="the limit is 100"):
        pack_one(tmp_path, [documents()], "megatron")


@pytest.mark.parametrize("format", ["npz", "lmdb", "mds", "litdata", "megatron", "nanogpt", "llmc", "olmo", "nanotron"])
@pytest.mark.parametrize("type", [pa.list_(pa.int32()), pa.list_(pa.int32(), 2)])
@pytest.mark.parametrize("value", [None, [1, None]])
def test_a_null_is_an_error_where_it_has_no_place(format, type, value, tmp_path):
    block = pa.record_batch({"tokens": pa.array([[1, 2], value, [3, 4]], type)})
    with pytest.raises(ShardsmithError, match="'tokens' holds a null"):
        pack_one(tmp_path, [block], format)
    assert contents(tmp_path) == {}
    assert pack_one(tmp_path, [block[:1], block[2:]], format)[0]["tokens"] == 4


@pytest.mark.parametrize(
    "format, options, columns, cure",
    [
        ("npz", {}, {"text": pa.string()}, "Leave it out with `columns:`"),
        ("npz", {}, {"ids": pa.list_(pa.int32()), "label": pa.int8()}, "a lone column of token ids"),
        ("npz", {}, {"tokens": pa.list_(pa.int32()), "url": pa.string()}, "have `url` besides `tokens`"),
        ("npz", {}, {"a/b": pa.int8()}, "Rename"),
        ("mds", {}, {"image": pa.struct([("bytes", pa.binary())])}, "`columns: {bytes: image.bytes}`"),
        ("mds", {}, {"empty": pa.list_(pa.int8(), 0)}, "parquet"),
        ("litdata", {}, {"words": pa.list_(pa.string())}, "parquet"),
        ("litdata", {"loader": "tokens"}, {"text": pa.string()}, "loader: records"),
        ("lmdb", {"value": "raw"}, {"text": pa.string()}, "value: msgpack"),
        ("lmdb", {}, {"when": pa.timestamp("s")}, "parquet"),
        ("lmdb", {"value": "json"}, {"text": pa.string()}, "Choose from raw, msgpack, pickle"),
        ("megatron", {}, {"ids": pa.list_(pa.float32())}, "Keep only the ids"),
        ("nanogpt", {}, {"text": pa.string()}, "Keep only the ids"),
        ("olmo", {}, {"input_ids": pa.list_(pa.int32()), "labels": pa.list_(pa.int64())}, "tokens, loss_mask"),
        ("nanotron", {}, {"text": pa.string()}, "Keep only the ids"),
        ("llmc", {}, {"ids": pa.list_(pa.int32()), "label": pa.int8()}, "Keep only the ids"),
        ("mds", {"compression": "gzip"}, {"text": pa.string()}, "Choose from zstd"),
        ("webdataset", {}, {"when": pa.timestamp("s")}, "parquet"),
        ("webdataset", {}, {"a/b": pa.int8()}, "no slash. Rename"),
        ("webdataset", {}, {"a" * 72: pa.int8()}, "at most 71 bytes"),
        ("webdataset", {}, {"__url__": pa.string()}, "starts with __"),
        ("webdataset", {}, {"__key__": pa.string(), "key": pa.string()}, "another column"),
        ("webdataset", {}, {"a.B": pa.int8(), "a": pa.struct([("b", pa.int8())])}, "another column"),
        ("arrow", {}, {"tags": pa.list_(pa.map_(pa.string(), pa.int8()))}, "choose the format parquet"),
        ("parquet", {}, {"empty": pa.struct([])}, "Leave it out"),
        ("parquet", {"level": 3}, {"text": pa.string()}, "no option 'level'"),
        ("parquet", {}, {}, "no columns"),
        ("parquet", {}, [("a", pa.int8()), ("a", pa.int8())], "Two columns"),
        ("hdf5", {}, {"text": pa.string()}, "Choose from npz"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_with_a_cure(format, options, columns, cure):
    with pytest.raises(ShardsmithError) as refusal:
        formats.check(format, pa.schema(columns), options)
    assert cure in str(refusal.value)


def test_a_block_of_another_type_is_refused(tmp_path):
    with pytest.raises(ShardsmithError, match="same columns and types"):
        pack_one(tmp_path, [documents(), documents(dtype="uint32")], "npz")


IMPORTS = """
import json, sys
from pathlib import Path
import shardsmith, shardsmith.formats
from shardsmith.dataset.publish import publish, refuse_foreign
output = Path(sys.argv[1])
refuse_foreign(output)
light = sorted({"numpy", "pyarrow"} & set(sys.modules))

import pyarrow as pa
from shardsmith.dataset.shards import pack, pack_merged
block = pa.ipc.open_file(pa.memory_map(sys.argv[2])).get_batch(0)
shards = {"npz": pack([block], block.schema, "npz", {}, output, "train", "part", "id")}
npz = sorted({"pandas", "pyarrow.compute", "pyarrow.parquet", "lmdb", "shardsmith.formats.mds"} & set(sys.modules))

class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
for name in set(shardsmith.formats.NAMES) - {"nanogpt", "nanochat"}:
    shards[name] = pack([block], block.schema, name, {}, output, "train", "part", "id")
from shardsmith.core.counts import Counts
from shardsmith.dataset.accounts import PackedPart, Size
part = PackedPart("train", "web", Counts(len(block)), Size(len(block), 0), shards)
publish(output, [part], block.schema, dict.fromkeys(shards, {}), {})
print(json.dumps([light, npz, [len(list(shardsmith.open(output, format=name))) for name in shards]]))
"""


def test_jobs_import_only_what_they_use(tmp_path):
    write(tmp_path / "out", documents(5), {"npz": {}})
    with pa.ipc.new_file(tmp_path / "block.arrow", documents().schema) as file:
        file.write(documents())
    output = subprocess.check_output([sys.executable, "-c", IMPORTS, tmp_path / "out", tmp_path / "block.arrow"])
    assert json.loads(output) == [[], [], [300] * len(SHARDED)]
