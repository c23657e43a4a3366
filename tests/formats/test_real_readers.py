"""Every format, read by the library that it is meant for. `.ci/install-peers` builds their environment."""

import json
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from format_cases import CASES, SHARDED, contents, fixed, packed, write
from read_with_peers import BLOCK_SIZE

from shardsmith.core.types import is_lone_token_column, numbers_in
from shardsmith.dataset.publish import publish

PEERS = Path(os.environ.get("SHARDSMITH_PEERS") or Path(__file__).parents[2] / ".venv-peers").absolute()
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LITDATA_DISABLE_VERSION_CHECK": "1",
}

NAMED = {name: {} for name in SHARDED if name not in ("llmc", "olmo", "nanotron", "jsonl")}
"""The formats whose readers take a folder of shards, and are among the peers. test_jsonl.py has those of jsonl."""

SPLIT_WORDS = ["train", "training", "validation", "valid", "dev", "val", "test", "testing", "eval", "evaluation"]
RISKY_STEMS = [
    *(form.format(word) for word in SPLIT_WORDS for form in ("{}-00000", "web_{}_2-00000", "c4{}9-00000")),
    *("train-00000-of-00001-00000", "train-test-val-00000", "_x-00000", "__init__-00000", "_metadata-00000"),
]
PLAIN_STEMS = [
    f"{name}-00000"
    for name in "books Train trains pretrain devil a__b index metadata README chunk-0-0 shard zstd gz bin idx 0".split()
]

EPOCH_SAMPLES = 50
COUNTING = pa.record_batch(
    {"tokens": fixed(np.arange(1, 1 + EPOCH_SAMPLES * BLOCK_SIZE, dtype="uint16").reshape(-1, 10))}
)
TIMES = pa.record_batch(
    {
        str(type): pa.array([0, 1, 2, None], pa.int32() if type.bit_width == 32 else pa.int64()).cast(type)
        for type in (pa.date32(), pa.time32("s"), pa.timestamp("ms", "UTC"), pa.duration("s"), pa.decimal128(22, 2))
    }
)


def write_under_every_name(output):
    """A shard of one record for each name. Returns the records' first ids."""
    stems = RISKY_STEMS + PLAIN_STEMS
    blocks = [pa.record_batch({"tokens": [[number] * BLOCK_SIZE]}) for number in range(len(stems))]
    parts = [packed(output, block, NAMED, stem=stem) for block, stem in zip(blocks, stems, strict=True)]
    publish(output, parts, blocks[0].schema, NAMED, {})
    return list(range(len(stems)))


def write_splits(output):
    """Replace a data set by one that has other splits, one of them empty. Returns the records of the others."""
    chosen, block = {"arrow": {}, "parquet": {}}, TIMES
    publish(output, [packed(output, block, chosen, split) for split in ("train", "old")], block.schema, chosen, {})
    splits = {"train": block[:2], "validation": block[2:3], "held-out": block[3:], "test": block[:0]}
    publish(output, [packed(output, own, chosen, split) for split, own in splits.items()], block.schema, chosen, {})
    return {split: own.to_pylist() for split, own in splits.items() if len(own)}


def first_id(format, record):
    if format == "lmdb":
        return int.from_bytes(record[:8], "little")
    if format == "webdataset":
        return record["tokens.npy"][0]
    return (record["tokens"] if isinstance(record, dict) else record)[0]


def test_only_the_names_that_a_reader_would_skip_are_changed(tmp_path):
    expected = write_under_every_name(tmp_path)
    for format in NAMED:
        stems = {path.stem[:-13] for path in (tmp_path / "train" / format).glob("*-*")}
        kept = () if format in ("parquet", "webdataset", "arrow") else RISKY_STEMS
        assert stems & {*RISKY_STEMS, *PLAIN_STEMS} == {*PLAIN_STEMS, *kept}
    assert sorted(ids[0] for ids in pq.read_table(tmp_path / "train/parquet")["tokens"].to_pylist()) == expected


def layout(format, options, block):
    """The options, with what their defaults mean for these records."""
    if format == "lmdb":
        return {"value": "raw" if is_lone_token_column(block.schema) else "msgpack"} | options
    if format == "litdata":
        return {"loader": "tokens" if block.schema.names == ["tokens"] else "records"} | options
    return options


def members(name, type, value):
    """A value as WebDataset decodes it."""
    if value is None:
        return {}
    if pa.types.is_struct(type):
        return dict(
            item for field in type for item in members(f"{name}.{field.name}", field.type, value[field.name]).items()
        )
    kind = {str: "txt", bytes: "bin", int: "cls"}.get(value.__class__) or ("npy" if numbers_in(type) else "mp")
    return {f"{name}.{kind}": value}


def expected(format, options, block):
    records, half = block.to_pylist(), -(-len(block) // 2)
    shards = [block[:half], block[half:]]
    if format == "npz":
        if pa.types.is_large_list(block.schema[0].type):
            return [{"tokens": shard.column(0).flatten().to_pylist()} for shard in shards]
        return [shard.to_pydict() for shard in shards]
    if format == "webdataset":
        return [
            dict(item for f in block.schema for item in members(f.name, f.type, own[f.name]).items()) for own in records
        ]
    if format == "megatron":
        return block.column(0).to_pylist()
    if options.get("value") == "raw":
        return [ids.values.to_numpy().tobytes() for ids in block.column(0)]
    if options.get("loader") == "tokens":
        streams = [shard.column(0).flatten().to_pylist() for shard in shards]
        return [ids[end - BLOCK_SIZE : end] for ids in streams for end in range(BLOCK_SIZE, len(ids) + 1, BLOCK_SIZE)]
    return records


def test_every_record_of_every_format(tmp_path):
    """One test, so that the readers, which take seconds to import, start once however tests are distributed."""
    if not (PEERS / "bin/python").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No readers here: run .ci/install-peers {PEERS}")
    jobs, cases = {}, {name: case for name, case in CASES.items() if case[0] in NAMED}
    for case, (format, options, block) in cases.items():
        write(tmp_path / case, block, {format: options})
        jobs[case] = [format, layout(format, options, block), str(tmp_path / case)]
    named, sample = write_under_every_name(tmp_path / "names"), pa.record_batch({"tokens": [[0]]})
    jobs |= {f"names-{format}": [format, layout(format, {}, sample), str(tmp_path / "names")] for format in NAMED}
    jobs["names-by-datasets"] = ["webdataset_by_datasets", {}, str(tmp_path / "names")]
    for name, options in {"merged": {"merge": True}, "blended": {}}.items():
        write(tmp_path / name, COUNTING, {"megatron": options}, parts=4)
        jobs[name] = ["gpt_dataset", {"samples": 3 * EPOCH_SAMPLES}, str(tmp_path / name)]
    splits = write_splits(tmp_path / "splits")
    jobs["splits"] = ["dataset_dict", {}, str(tmp_path / "splits")]
    for name, block in {"earlier": COUNTING[:4], "later": COUNTING[4:8]}.items():
        write(tmp_path / name, block, {"arrow": {}})
    jobs["mapped"] = ["mapped_again", {"later": str(tmp_path / "later")}, str(tmp_path / "earlier")]
    compressed = {case: contents(tmp_path / case) for case in cases if "zstd" in case}
    (tmp_path / "jobs.json").write_text(json.dumps(jobs))
    (tmp_path / "home").mkdir()
    private = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "home")}
    command = [PEERS / "bin/python", Path(__file__).with_name("read_with_peers.py"), "jobs.json", "results.pickle"]
    subprocess.run(command, cwd=tmp_path, env=private | OFFLINE, check=True)

    results = pickle.loads((tmp_path / "results.pickle").read_bytes())
    failures = [f"{case}: {result}" for case, result in results.items() if isinstance(result, str)]
    assert not failures, "\n".join(failures)
    for case, (format, _, block) in cases.items():
        if format == "webdataset":
            assert len({sample["__key__"] for sample in results[case]}) == len(block), case
            results[case] = [{key: own[key] for key in own if key[:2] != "__"} for own in results[case]]
        assert results[case] == expected(format, jobs[case][1], block), case
    for format in NAMED:
        assert sorted(first_id(format, record) for record in results[f"names-{format}"]) == named, format
    assert sorted(first_id("webdataset", record) for record in results["names-by-datasets"]) == named
    assert results["splits"] == splits
    assert results["mapped"] == COUNTING[4:8].to_pylist()
    assert all(contents(tmp_path / case) == files for case, files in compressed.items())

    uses = np.bincount(np.ravel(results["merged"]))[1:]
    assert len(uses) == EPOCH_SAMPLES * BLOCK_SIZE and uses.min() >= 3 and uses.max() <= 4
    assert len(results["blended"]) <= EPOCH_SAMPLES  # which is why a run warns of it
