"""Each record names the line that it is written on, so its origin can be checked against itself."""

import gzip
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layout_cases import png
from source_reading import QUICK, read, read_cut, reading, small_chunks, write

from shardsmith import sources
from shardsmith.sources.origins import gathered


def numbered(template):
    """With each @ as the number of its line."""
    lines = template.split(b"\n")
    return b"\n".join(line.replace(b"@", b"@%d@" % number) for number, line in enumerate(lines, 1))


def claimed(result):
    texts = result.pieces or [row["text"] or "" for row in result.rows]
    return [int(match[1]) if (match := re.match(r"@(\d+)@", text)) else None for text in texts]


def assert_found(result, paths):
    assert {file for file, _ in result.origins} <= set(paths)
    found = [line if own else None for (_, line), own in zip(result.origins, claimed(result), strict=True)]
    assert found == claimed(result)


FORMS = {
    "line": ("a.txt", {"documents": "line"}, b"", [b"@\n", b"@\r\n", b"\n", b" \n", b"@\xff\n"]),
    "paragraph": ("a.txt", {"documents": "paragraph"}, b"", [b"@\n", b"@\r\n", b"\n", b" \n", b"\n@\xff\n\n"]),
    "separator": ("a.txt", {"separator": "<s>"}, b"", [b"@\n", b"<s>", b"@<s>\n", b"<s> <s>", b"<s>@\xff<s>"]),
    "file": ("a.txt", {}, b"", [b"@\n", b"@ and more\r\n"]),
    "jsonl": ("a.jsonl", {}, b'{"text": "@"}\n', [b'{"text": "@\\n@"}\n', b"\n", b'{"text": null}\n', b"{\n"]),
    "csv": ("a.csv", {}, b"id,text\n1,@\n", [b"1,@\n", b'1,"@\n@"\n', b"\n", b",\n", b"1,\n", b"1,@\xff\n"]),
}


@pytest.mark.parametrize("form", FORMS)
@QUICK
@given(data=st.data())
def test_lines_of_files_bundles_and_ranges(tmp_path, form, data):
    name, how, opening, pieces = FORMS[form]
    contents = st.lists(st.sampled_from(pieces), max_size=20).map(lambda own: numbered(opening + b"".join(own)))
    paths = [write(tmp_path, f"{number}{name}", data.draw(contents)) for number in range(3)]
    how = {**how, "on_error": "skip", "shard_size": data.draw(st.sampled_from([16, 1 << 20]))}
    if form in ("jsonl", "csv") and data.draw(st.booleans()):
        how["text"] = None
    alone = [read(path, **how) for path in paths]
    together = read(*paths, **how)
    assert_found(together, paths)
    assert together.origins == [origin for own in alone for origin in own.origins]
    with small_chunks(data.draw(st.integers(8, 64))):
        assert_found(read_cut(paths[0], data.draw(st.lists(st.integers(0, 1000), max_size=4)), **how), paths[:1])


@pytest.mark.parametrize("how", [read, read_cut])
def test_rows_and_records_count_those_that_were_dropped(tmp_path, how):
    texts = [None if number % 7 == 0 else f"@{number}@\n@{number}@" for number in range(1, 101)]
    table = pa.table({"text": texts})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=9)
    with pa.ipc.new_file(tmp_path / "a.arrow", table.schema) as writer:
        writer.write_table(table, 9)
    write(tmp_path, "a.json", json.dumps(table.to_pylist(), indent=2))
    write(tmp_path, "a.jsonl.gz", gzip.compress("\n".join(map(json.dumps, table.to_pylist())).encode()))
    for path in map(str, sorted(tmp_path.iterdir())):
        assert how(path, shard_size=300).origins == [(path, n) for n in range(1, 101) if n % 7]
        assert how(path, shard_size=300, text=None).origins == [(path, n) for n in range(1, 101)]


def test_consecutive_lines_are_one_run_and_each_file_has_its_unit(tmp_path):
    paths = [write(tmp_path, "a.jsonl", '{"text": "a"}\n' * 1000), write(tmp_path, "b.json", '[{"text": "b"}]')]
    tally = sources.Tally()
    with small_chunks(256):
        list(sources.read(map(sources.Span, paths), reading(), tally))
    files, units, count, *runs = gathered(tally)
    assert (files, units, count) == (paths, ["line", "record"], 1001)
    assert [array.tolist() for array in runs] == [[0, 1000], [0, 1], [1, 1]]


def test_images(tmp_path):
    paths = [write(tmp_path, f"{number}.png", png(0) * (number != 1)) for number in range(3)]
    assert read(*paths, text=None, on_error="skip").origins == [(paths[0], 1), (paths[2], 1)]
