"""The format `jsonl`: its lines, its real readers, and such a data set as the source of a later run."""

import datetime
import gzip
import json
import os
import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from format_cases import plain, write
from stage_runs import build, put, records, texts, totals
from test_real_readers import OFFLINE, PEERS, TIMES

import runs
import shardsmith
from shardsmith import ShardsmithError
from shardsmith.core import types
from shardsmith.formats import json_lines, jsonl
from stage_fixtures import folder, model  # noqa: F401

COMPRESSIONS = None, "gzip", "zstd"


def lines_of(output):
    return b"".join(path.read_bytes() for path in sorted(Path(output).glob("train/jsonl/*"))).decode()


def test_lines_are_those_that_python_would_write():
    bits = np.random.default_rng(0).integers(0, 2**64, 3000, np.uint64).view(np.float64)
    floats = [0.0, -0.0, 1.0, -3.0, 1e15, 1e22, 5e-324, 2.0**63, *bits[np.isfinite(bits)].tolist()]
    strings = ["".join(map(chr, range(256))), "", '"', "\\\\n", "\u2028🙂", "plain", "\n"]
    block = pa.record_batch({'a "key"\n': strings, "id": pa.array([2**64 - 1 - n for n in range(7)], pa.uint64())})
    expected = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in block.to_pylist())
    assert json_lines.encode(block).tobytes().decode() == "".join(expected)
    assert json_lines.decode(json_lines.encode(block).data, block.schema) == block

    block = pa.record_batch({"x": floats})
    lines = json_lines.encode(block).tobytes()
    assert [repr(json.loads(line)["x"]) for line in lines.splitlines()] == list(map(repr, floats))
    assert list(map(repr, json_lines.decode(lines, block.schema)["x"].to_pylist())) == list(map(repr, floats))


def test_what_json_has_no_type_for():
    moment = datetime.datetime(2025, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)
    columns = {
        "score": pa.array([float("nan"), float("-inf")], pa.float32()),
        "image": pa.array([b"\xff\xd8\xff\xe0", None]),
        "at": pa.array([moment, None], pa.timestamp("s", "Europe/Paris")),
        "price": pa.array([Decimal("1.50"), None], pa.decimal128(5, 2)),
        "empty": pa.array([{}, None], pa.struct([])),
        "nulls": pa.array([[None, None], []], pa.list_(pa.null())),
    }
    write("results", pa.record_batch(columns), {"jsonl": {}})
    assert lines_of("results") == (
        '{"score":null,"image":"/9j/4A==","at":"2025-01-02T03:04:05Z","price":"1.50","empty":{},"nulls":[null,null]}\n'
        '{"score":null,"image":null,"at":null,"price":null,"empty":null,"nulls":[]}\n'
    )
    assert records() == [record | {"score": None} for record in pa.record_batch(columns).to_pylist()]
    times = TIMES.append_column("fine", pa.array([1, 2, None, 86_399 * 10**6 + 7], pa.time64("us")))
    write("times", times, {"jsonl": {}}, parts=1)
    assert list(shardsmith.open("times")) == times.to_pylist()
    with pytest.raises(ShardsmithError, match="'at' holds a date or a time that jsonl cannot hold"):
        write("late", pa.record_batch({"at": pa.array([2**40], pa.timestamp("s"))}), {"jsonl": {}})
    with pytest.raises(ShardsmithError, match="jsonl cannot hold the column 'tags'"):
        write("maps", pa.record_batch({"tags": pa.array([[]], pa.map_(pa.string(), pa.int8()))}), {"jsonl": {}})


def test_json_that_a_step_has_edited_spoils_no_line():
    def lines(value):
        block = pa.record_batch({"tools": [value]})
        return json_lines.encode(block.cast(types.noting_json(block.schema, ["tools"]))).tobytes()

    assert lines("[\n1]") == b'{"tools":[ 1]}\n'
    assert lines({"name": "add"}) == b'{"tools":{"name":"add"}}\n'
    with pytest.raises(ShardsmithError, match="'tools' is declared to hold JSON"):
        lines("add")


READ_BY_DATASETS = """
import datasets, json, sys
found = [datasets.load_dataset("json", data_dir=folder, split="train").to_list() for folder in sys.argv[1:]]
print(json.dumps(found))
"""
READ_BY_DATATROVE = """
import json, sys
from datatrove.pipeline.readers import JsonlReader
readers = (JsonlReader(folder, add_file_path=False) for folder in sys.argv[1:])
print(json.dumps([[{"id": doc.id, "text": doc.text, **doc.metadata} for doc in reader()] for reader in readers]))
"""


def test_real_readers_get_every_group_of_every_compression(tmp_path, monkeypatch):
    runs.require((PEERS / "datatrove/bin/python").exists(), "The environment of datatrove")
    monkeypatch.setattr(jsonl, "GROUP_BYTES", 2000)
    given = [
        {"id": f"n{n}", "text": text, "score": float(n // 60) if n < 100 else n / 7, "meta": {"size": 2**62 + n}}
        for n, text in enumerate(runs.texts(150))
    ]
    for compression in COMPRESSIONS:
        write(tmp_path / str(compression), pa.RecordBatch.from_pylist(given), {"jsonl": {"compression": compression}})
        data = shardsmith.open(str(compression))
        assert data[[149, 0, 80, 79]] == [given[n] for n in (149, 0, 80, 79)]
        assert sorted(record["id"] for record in data.stream(seed=1)) == sorted(record["id"] for record in given)
    packed = b"".join(path.read_bytes() for path in sorted(tmp_path.glob("gzip/train/jsonl/*.jsonl.gz")))
    assert gzip.decompress(packed).decode() == lines_of("None")
    folders = [str(tmp_path / str(compression) / "train/jsonl") for compression in COMPRESSIONS]
    Path("extra").mkdir()  # The readers need zstandard for such files, and do not depend on it.
    Path("extra/zstandard").symlink_to(Path(zstandard.__file__).parent)
    private = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "PYTHONPATH": "extra"} | OFFLINE
    for python, script in ("bin/python", READ_BY_DATASETS), ("datatrove/bin/python", READ_BY_DATATROVE):
        done = subprocess.run([PEERS / python, "-c", script, *folders], env=private, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        assert json.loads(done.stdout) == [given] * 3


def test_a_cleaned_corpus_is_the_source_of_later_runs(model, monkeypatch):  # noqa: F811
    documents = runs.texts(40)
    columns = {
        "text": [*documents, documents[0]],
        "score": pa.array([n / 40 for n in range(41)], pa.float32()),
        "id": pa.array([2**64 - 1 - n for n in range(41)], pa.uint64()),
        "meta": [{"day": datetime.date(2025, 1, 1 + n % 9), "icon": bytes([n])} for n in range(41)],
    }
    pq.write_table(table := pa.table(columns), "data.parquet")
    build(input="data.parquet", tokenizer="none", formats=["jsonl"], jsonl={"compression": "zstd"}, output="clean")
    build(input="clean", where="score >= 0.5", dedup=True)
    assert shardsmith.open("results").schema == table.schema
    assert plain(records()) == table[20:].to_pylist()

    parsed, decode = set(), json_lines.decode
    monkeypatch.setattr(
        json_lines, "decode", lambda lines, schema: parsed.update(schema.names) or decode(lines, schema)
    )
    build(input="clean", tokenizer=model, dedup=True)
    assert (texts(), totals(), parsed) == (documents, (41, 40, {"duplicate": 1}), {"text"})
    build(input="clean", tokenizer=model, where="score < 0.1", keep={"day": "meta.day"})
    assert [record["day"].day for record in records()] == [1, 2, 3, 4]


SCORE = """
import pyarrow.compute as pc

def score(batch):
    batch = batch.append_column("size", pc.utf8_length(batch["body"]))
    return batch.append_column("site", pc.utf8_slice_codeunits(batch["url"], 0, 1))
"""


def test_documents_go_by_their_text_and_keep_all_columns_and_scores():
    pages = [
        {"url": f"{site}{n}", "title": "T", "body": body} for n, body in enumerate(runs.texts(30)) for site in "ab"
    ]
    put("data/a.jsonl", pages)
    Path("score.py").write_text(SCORE)
    keys = {"tokenizer": "none", "text": "{title}: {body}", "formats": ["jsonl"]}
    scored = [page | {"size": len(page["body"]), "site": page["url"][0]} for page in pages]
    build(**keys, steps=["dedup", {"transform": "score.py:score"}])
    assert list(map(json.loads, lines_of("results").splitlines())) == scored[::2]
    build(**keys, steps=[{"transform": "score.py:score"}, {"dedup": {"by": "site"}}])
    assert records() == scored[:2]
    build(**keys, validation=0.4)
    assert records("validation") and not {page["body"] for page in records()} & {
        page["body"] for page in records("validation")
    }


def test_messages_are_plain_lines():
    tools = [{"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}]
    call = {"type": "function", "function": {"name": "add", "arguments": {"a": 1}}}
    question = {"role": "user", "content": "Sum?"}
    given = [
        {"messages": [question, {"role": "assistant", "content": "Größe"}]},
        {"messages": [question, {"role": "assistant", "content": "", "tool_calls": [call]}], "tools": tools},
    ]
    for count in 1, 2:
        put("data/a.jsonl", given[:count])
        build(tokenizer="none", chat=True, formats=["jsonl", "parquet"])
        assert list(map(json.loads, lines_of("results").splitlines())) == given[:count]
        assert list(shardsmith.open("results", format="jsonl")) == list(shardsmith.open("results", format="parquet"))
    build(tokenizer="none", chat=True, formats=["jsonl"])
    for output, keys in ("copy", {}), ("again", {"chat": True}):
        build(input="results", formats=["jsonl"], output=output, **keys)
        assert lines_of(output) == lines_of("results")
