"""Every format, read by the library that it is meant for. `.ci/install-peers` builds their environment."""

import json
import os
import pickle
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from format_cases import ALL_FORMATS, CASES, packed, write
from read_with_peers import BLOCK_SIZE

from shardsmith.core.types import is_lone_token_column
from shardsmith.dataset.publish import publish

PEERS = Path(os.environ.get("SHARDSMITH_PEERS") or Path(__file__).parents[2] / ".venv-peers").absolute()
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LITDATA_DISABLE_VERSION_CHECK": "1",
}


SPLIT_WORDS = ["train", "training", "validation", "valid", "dev", "val", "test", "testing", "eval", "evaluation"]
RISKY_STEMS = [
    *(form.format(word) for word in SPLIT_WORDS for form in ("{}-00000", "web_{}_2-00000", "c4{}9-00000")),
    *("train-00000-of-00001-00000", "train-test-val-00000", "_x-00000", "__init__-00000", "_metadata-00000"),
]
PLAIN_STEMS = [
    f"{name}-00000"
    for name in "books Train trains pretrain devil a__b index metadata README chunk-0-0 shard zstd gz bin idx 0".split()
]


def write_under_every_name(output):
    """A shard of one record for each name. Returns the records' first ids."""
    stems = RISKY_STEMS + PLAIN_STEMS
    blocks = [pa.record_batch({"tokens": [[number] * BLOCK_SIZE]}) for number in range(len(stems))]
    parts = [packed(output, block, ALL_FORMATS, stem=stem) for block, stem in zip(blocks, stems, strict=True)]
    publish(output, parts, blocks[0].schema, ALL_FORMATS, {})
    return list(range(len(stems)))


def first_id(format, record):
    if format == "lmdb":
        return int.from_bytes(record[:8], "little")
    return (record["tokens"] if isinstance(record, dict) else record)[0]


def test_only_the_names_that_a_reader_would_skip_are_changed(tmp_path):
    expected = write_under_every_name(tmp_path)
    for format in ALL_FORMATS:
        stems = {path.stem[:-13] for path in (tmp_path / "train" / format).glob("*-*")}
        assert stems & {*RISKY_STEMS, *PLAIN_STEMS} == {*PLAIN_STEMS, *(RISKY_STEMS if format != "parquet" else ())}
    assert sorted(ids[0] for ids in pq.read_table(tmp_path / "train/parquet")["tokens"].to_pylist()) == expected


def layout(format, options, block):
    """The options, with what their defaults mean for these records."""
    if format == "lmdb":
        return {"value": "raw" if is_lone_token_column(block.schema) else "msgpack"} | options
    if format == "litdata":
        return {"loader": "tokens" if block.schema.names == ["tokens"] else "records"} | options
    return options


def expected(format, options, block):
    records, half = block.to_pylist(), -(-len(block) // 2)
    shards = [block[:half], block[half:]]
    if format == "npz":
        if pa.types.is_large_list(block.schema[0].type):
            return [{"tokens": shard.column(0).flatten().to_pylist()} for shard in shards]
        return [shard.to_pydict() for shard in shards]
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
    jobs = {}
    for case, (format, options, block) in CASES.items():
        write(tmp_path / case, block, {format: options})
        jobs[case] = [format, layout(format, options, block), str(tmp_path / case)]
    named, sample = write_under_every_name(tmp_path / "names"), pa.record_batch({"tokens": [[0]]})
    jobs |= {f"names-{format}": [format, layout(format, {}, sample), str(tmp_path / "names")] for format in ALL_FORMATS}
    (tmp_path / "jobs.json").write_text(json.dumps(jobs))
    (tmp_path / "home").mkdir()
    private = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "home")}
    command = [PEERS / "bin/python", Path(__file__).with_name("read_with_peers.py"), "jobs.json", "results.pickle"]
    subprocess.run(command, cwd=tmp_path, env=private | OFFLINE, check=True)

    results = pickle.loads((tmp_path / "results.pickle").read_bytes())
    failures = [f"{case}: {result}" for case, result in results.items() if isinstance(result, str)]
    assert not failures, "\n".join(failures)
    for case, (format, _, block) in CASES.items():
        assert results[case] == expected(format, jobs[case][1], block), case
    for format in ALL_FORMATS:
        assert sorted(first_id(format, record) for record in results[f"names-{format}"]) == named, format
