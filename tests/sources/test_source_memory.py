"""What a job needs: memory in proportion to a block, and no pandas."""

import json
import subprocess
import sys
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from layout_cases import png
from source_reading import failure, reading, write

from shardsmith import sources
from shardsmith.sources import Span, Tally
from shardsmith.sources.base import LONGEST_RECORD, TEXT_BLOCK

LINE = b"some words " * 100


def peak_and_total(path, **given):
    """The most bytes that Python, NumPy and Arrow hold, and the bytes of text read."""
    before, arrow, total = pa.total_allocated_bytes(), 0, 0
    tracemalloc.start()
    try:
        for block in sources.read([Span(str(path))], reading(**given), Tally()):
            arrow, total = max(arrow, pa.total_allocated_bytes() - before), total + block["text"].nbytes
        return arrow + tracemalloc.get_traced_memory()[1], total
    finally:
        tracemalloc.stop()


def repeated(folder, name, opening, unit, size, closing=b""):
    frame = zstandard.compress(unit * ((1 << 20) // len(unit) + 1))
    return write(folder, name, zstandard.compress(opening) + frame * (size >> 20) + zstandard.compress(closing))


@pytest.mark.parametrize(
    ("name", "opening", "unit", "closing"),
    [
        ("a.txt", b"", LINE + b"\n", b""),
        ("a.jsonl", b"", b'{"text": "%b"}\n' % LINE, b""),
        ("a.json", b"[", b'{"text": "%b"},' % LINE, b'{"text": "a"}]'),
        ("a.csv", b"id,text\n", b'1,"%b"\n' % LINE, b""),
    ],
    ids=["text", "jsonl", "array", "csv"],
)
def test_streams_are_read_a_block_at_a_time(tmp_path, name, opening, unit, closing):
    peak, total = peak_and_total(
        repeated(tmp_path, name, opening, unit, 24 * TEXT_BLOCK, closing), shard_size=TEXT_BLOCK
    )
    assert total > 22 * TEXT_BLOCK
    assert peak < 16 * TEXT_BLOCK


def test_a_row_group_with_over_2_gib_in_a_column(tmp_path):
    texts = pa.DictionaryArray.from_arrays(pa.repeat(0, 2200), ["word " * 200_000])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=False, write_statistics=False)
    assert pq.read_metadata(tmp_path / "a.parquet").num_row_groups == 1
    peak, total = peak_and_total(tmp_path / "a.parquet")
    assert total > 1 << 31
    assert peak < 16 * TEXT_BLOCK


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_a_row_group_whose_rows_grow(tmp_path, use_dictionary):
    sizes = [100 * 2**step for step in range(8) for _ in range(5000)]
    table = pa.table({"text": ["w" * size for size in sizes]})
    pq.write_table(table, tmp_path / "a.parquet", compression="none", use_dictionary=use_dictionary)
    peak, total = peak_and_total(tmp_path / "a.parquet")
    assert total > sum(sizes)
    assert peak < 16 * TEXT_BLOCK


@pytest.mark.parametrize(
    ("name", "opening", "documents", "place"),
    [
        ("a.txt", b"a\nb\n", "line", "line 3"),
        ("a.txt", b"a\nb\n", "file", "line 3"),
        ("a.jsonl", b'{"text": "a"}\n', "file", "line 2"),
        ("a.csv", b"id,text\n1,", "file", "line 2"),
    ],
)
def test_an_endless_record_is_refused(tmp_path, name, opening, documents, place):
    path = repeated(tmp_path, name, opening, b"w", 40 * LONGEST_RECORD)
    error = failure(path, documents=documents, on_error="skip", shard_size=1000)
    assert error.place == place
    assert "256 MiB" in error.problem


def test_no_kind_needs_pandas(tmp_path):
    pq.write_table(pa.table({"text": pa.array(["a"]).dictionary_encode()}), tmp_path / "a.parquet")
    contents = {
        "a.txt": "a",
        "a.jsonl": '{"text": "a\\ud83d", "n": [1]}',
        "a.json": '[{"text": "a"}]',
        "a.csv": "n,text\n1,a\n",
        "b.csv": "n,text\n,\n1,a\n",
        "a.jpg": png(0),
    }
    paths = [str(tmp_path / "a.parquet"), *(write(tmp_path, name, content) for name, content in contents.items())]
    script = """
import sys
sys.modules["pandas"] = None
from shardsmith.sources import Reading, Span, Tally, read, schema
rows = []
for path in sys.argv[1:]:
    for text in [None] if path.endswith("jpg") else [None, "text"]:
        how = Reading(text, "file", None, None, "fail", 1000)
        rows += [block.num_rows for block in read([Span(path)], how, Tally(), None if text else schema(path, how))]
print(rows)
"""
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)
    assert json.loads(done.stdout or "null") == [1] * 13, done.stderr
