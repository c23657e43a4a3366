"""Seeded records of each sort, and a short way from them to a data set."""

import numpy as np
import pyarrow as pa

import runs
from shardsmith import formats
from shardsmith.core.counts import Counts
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.publish import publish
from shardsmith.dataset.shards import pack, pack_merged


def documents(count=300, dtype="uint16", longest=3000, seed=0, name="tokens"):
    random = np.random.default_rng(seed)
    lengths = np.where(random.random(count) < 0.1, random.integers(0, longest, count), random.integers(0, 40, count))
    ids = random.integers(0, min(np.iinfo(dtype).max, 250_000), lengths.sum(), endpoint=True).astype(dtype)
    return pa.record_batch({name: pa.LargeListArray.from_arrays(np.r_[0, lengths.cumsum()], ids)})


def fixed(values):
    array = pa.array(values.ravel())
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def token_rows(count=50):
    return pa.record_batch({"tokens": fixed(np.random.default_rng(1).integers(0, 65536, (count, 32), "uint16"))})


def bert_rows(count=70):
    random = np.random.default_rng(2)
    return pa.record_batch(
        {
            "input_ids": fixed(random.integers(0, 100_000, (count, 17), "int32")),
            "attention_mask": fixed(random.integers(0, 2, (count, 17), "int8")),
            "position_ids": fixed(np.tile(np.arange(17, dtype="int32"), (count, 1))),
        }
    )


def number_columns(count):
    random, columns = np.random.default_rng(3), {}
    for dtype in ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]:
        low, high = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)
        columns[dtype] = random.integers(low, high, count, dtype)
        columns[dtype][:2] = low, high
    for dtype in ["float16", "float32", "float64"]:
        columns[dtype] = random.normal(size=count).astype(dtype)
    return columns | {"bool": random.random(count) < 0.5}


def numeric(count=45):
    columns = number_columns(count)
    grids = {f"{name} grid": fixed(values.reshape(count, 2, 3)) for name, values in number_columns(6 * count).items()}
    return pa.record_batch(columns | grids)


def flat_records(count=45):
    random = np.random.default_rng(4)
    bounds = np.r_[0, random.integers(0, 5, count).cumsum()]
    columns = {
        "text": ["é\0🙂\n" * (number % 7) for number in range(count)],
        "größe": pa.array([f"{number:04}" for number in range(count)], pa.large_string()),
        "image": [random.bytes(size) for size in random.choice([0, 10, 5000], count)],
    }
    lists = {f"{name}s": pa.ListArray.from_arrays(bounds, ids) for name, ids in number_columns(bounds[-1]).items()}
    return pa.record_batch(columns | lists | dict(zip(numeric().schema.names, numeric(count).columns, strict=True)))


def nested_records(count=45):
    def each(type, *values):
        return pa.array([values[number % len(values)] for number in range(count)], type)

    image = pa.struct([("bytes", pa.binary()), ("path", pa.string()), ("box", pa.list_(pa.int16()))])
    return pa.record_batch(
        {
            "image": each(image, {"bytes": b"\xff\xd8", "path": None, "box": [1, -2]}, None, {"path": "a.jpg"}),
            "label": each(pa.uint64(), 2**64 - 1, None, 0, 7),
            "words": each(pa.list_(pa.string()), ["a", None, "é"], [], None, ["b"], []),
            "scores": each(pa.list_(pa.float32()), [0.5], [1.0, None], None, []),
            "ragged": each(pa.list_(pa.list_(pa.int32())), [[1], [], [2, 3]], []),
            "pair": each(pa.list_(pa.int8(), 2), [1, 2], None, [None, 3]),
            "turns": each(
                pa.list_(pa.struct([("role", pa.string()), ("ok", pa.bool_())])), [{"role": "a", "ok": True}]
            ),
            "nothing": each(pa.null(), None),
            "a name of more than thirty-one bytes": each(pa.bool_(), True, None, False),
        }
    )


def masked_documents():
    ids = documents().column(0)
    mask = pa.LargeListArray.from_arrays(ids.offsets, (ids.values.to_numpy() % 2).astype("int8"))
    return pa.record_batch({"tokens": ids, "loss_mask": mask})


RECORDS = {
    "documents": documents(),
    "wide": documents(dtype="uint32"),
    "input_ids": documents(dtype="int64", name="input_ids"),
    "token_rows": token_rows(),
    "masked": masked_documents(),
    "bert": bert_rows(),
    "numeric": numeric(),
    "flat": flat_records(),
    "nested": nested_records(),
    "media": nested_records().drop_columns(["scores", "pair"]),
    "strings": pa.record_batch({"text": [f"{number:0100}" for number in range(120)]}),
}
_TOKENS = ["documents", "wide", "input_ids", "token_rows"]
_FLAT = [name for name in RECORDS if name not in ("nested", "media", "masked")]
_VARIANTS = [
    ("npz", {}, [*_TOKENS, "bert", "numeric"]),
    ("npz", {"compress": True}, ["documents", "bert"]),
    ("lmdb", {}, [*_FLAT, "nested"]),
    ("lmdb", {"value": "msgpack"}, ["documents"]),
    ("lmdb", {"value": "pickle"}, ["documents", "flat", "nested"]),
    ("mds", {}, _FLAT),
    ("litdata", {}, _FLAT),
    ("litdata", {"loader": "records"}, ["documents"]),
    ("litdata", {"loader": "tokens"}, ["input_ids"]),
    ("megatron", {}, _TOKENS),
    ("megatron", {"merge": True}, ["wide"]),
    ("parquet", {}, [*_FLAT, "nested"]),
    ("arrow", {}, [*_FLAT, "nested"]),
    ("mds", {"compression": "zstd"}, ["bert", "flat"]),
    ("litdata", {"compression": "zstd"}, ["documents", "flat"]),
    ("nanogpt", {}, ["documents", "token_rows"]),
    ("llmc", {}, _TOKENS),
    ("nanotron", {}, _TOKENS),
    ("olmo", {}, [*_TOKENS, "masked"]),
    ("jsonl", {}, [*_FLAT, "nested"]),
    ("jsonl", {"compression": "gzip"}, ["documents", "nested"]),
    ("jsonl", {"compression": "zstd"}, ["documents", "flat"]),
    ("nanochat", {}, ["strings"]),
    ("webdataset", {}, ["documents", "bert", "flat", "media"]),
]
CASES = {
    "-".join([format, *map(str, options.values()), name]): (format, options, RECORDS[name])
    for format, options, names in _VARIANTS
    for name in names
}
ALL_FORMATS = {name: {} for name in runs.ID_FORMATS}
SHARDED = {name: {} for name in runs.ID_FORMATS if not formats.merges(name, {})}


def packed(output, block, chosen, split="train", source="web", stem="part", dropped=None, other=None):
    shards = {name: pack([block], block.schema, name, chosen[name], output, split, stem, "id") for name in chosen}
    read = len(block) + sum((dropped or {}).values())
    return PackedPart(split, source, Counts(read, dropped or {}, other or {}), Size(len(block), 0), shards)


def write(output, block, chosen, parts=2, about=None):
    size = -(-len(block) // parts)
    merged = {
        name: pack_merged([block], block.schema, name, options, output, "train")
        for name, options in chosen.items()
        if formats.merges(name, options)
    }
    apart = {name: options for name, options in chosen.items() if name not in merged}
    receipts = [packed(output, block.slice(i * size, size), apart, stem=f"part{i:03}") for i in range(parts)]
    publish(output, receipts, block.schema, chosen, about or {}, {"train": merged})
    return receipts


def plain(value):
    """With arrays as lists, to compare with Arrow's `to_pylist`."""
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def contents(output):
    """Every file of the data set."""
    files = (path for path in sorted(output.rglob("*")) if path.is_file() and ".shardsmith" not in path.parts)
    return {path.relative_to(output).as_posix(): path.read_bytes() for path in files}


def drafts(output):
    return list((output / ".shardsmith" / "tmp").glob("*"))
