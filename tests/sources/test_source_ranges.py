"""Any division of a file into byte ranges gives the documents of one pass, which are those of a naive reader."""

import csv
import io
import json
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from source_reading import QUICK, failure, read, read_cut, small_chunks, write

from shardsmith.sources.ranges import byte_ranges, unit_ranges

BAD = "\udcff"
CUTS = st.lists(st.integers(0, 400), max_size=8)
CHUNKS = st.sampled_from([1, 2, 5, 16, 1000])
SHARDS = st.sampled_from([1, 4, 10, 30, 1000])
LAYOUTS = [{"documents": name} for name in ("file", "line", "paragraph")] + [
    {"separator": separator} for separator in ("<s>", "==", "\n\n", "\n=\n", "é")
]
WORDS = ["a", "word", "é", "€", " ", "\xa0", "\n", "\n", "\n\n", "\r\n", "\r", "<s>", "<", "="]


def texts(*words, size=30):
    return st.lists(st.sampled_from(words), max_size=size).map("".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ranges")


def naive(text, documents=None, separator=None):
    """The documents, empty ones too."""
    text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    if separator:
        parts = text.split(separator)
        parts[1:] = [part.removeprefix("\n") for part in parts[1:]]
        parts[:-1] = [part.removesuffix("\n") for part in parts[:-1]]
        return [part for index, part in enumerate(parts) if part or 0 < index < len(parts) - 1]
    lines = text.removesuffix("\n").split("\n") if text else []
    if documents == "paragraph":
        joined = "\n".join(line if line.strip() else "" for line in lines)
        return [part for part in re.split("\n\n+", joined.strip("\n")) if part]
    return lines if documents == "line" else [text]


def every_way(path, cuts, chunk, **how):
    yield read(path, **how)
    with small_chunks(chunk):
        yield read(path, **how)
        yield read_cut(path, cuts, **how)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@QUICK
@given(texts(*WORDS), CUTS | st.just(range(400)), CHUNKS, SHARDS, st.sampled_from(["utf-8", "utf-8-sig", "cp1252"]))
def test_text(folder, layout, text, cuts, chunk, shard_size, encoding):
    # In cp1252, a text such as "é€€" is UTF-8 too, and is read as that.
    assume(encoding != "cp1252" or text.isascii() or "\ufffd" in text.encode(encoding).decode(errors="replace"))
    path = write(folder, "a.txt", text.encode(encoding))
    every = naive(text, **layout)
    expected = [document for document in every if document.strip()]
    for result in every_way(path, cuts, chunk, shard_size=shard_size, encoding=encoding, **layout):
        assert result.documents == expected
        assert result.dropped["empty"] == len(every) - len(expected)
        assert result.lines == len(naive(text, "line"))
        small = [document for document in expected if len(document.encode()) <= shard_size]
        assert set(small) <= set(result.pieces)
        assert all(len(piece.encode()) <= shard_size or "\n" not in piece[:-1] for piece in result.pieces)


@pytest.mark.parametrize("layout", LAYOUTS[:5], ids=str)
@QUICK
@given(st.lists(texts(*WORDS, size=8), min_size=2, max_size=4))
def test_small_files_together_are_as_each_alone(folder, layout, contents):
    paths = [write(folder, f"{number}.txt", text) for number, text in enumerate(contents)]
    every = [document for text in contents for document in naive(text, **layout)]
    result = read(*paths, **layout)
    assert result.documents == [document for document in every if document.strip()]
    assert len(result.documents) + result.dropped["empty"] == len(every)


@pytest.mark.parametrize("layout", LAYOUTS[:4], ids=str)
@QUICK
@given(texts("a", "é", "\n", "\n\n", "\r\n", "<s>", BAD), CUTS, CHUNKS)
def test_invalid_text_has_its_line(folder, layout, text, cuts, chunk):
    path = write(folder, "a.txt", text.encode(errors="surrogateescape"))
    every = naive(text, **layout)
    lines = iter(text.count("\n", 0, match.start()) + 1 for match in re.finditer(BAD, text))
    expected = [[next(lines) for _ in range(document.count(BAD))][0] for document in every if BAD in document]  # noqa: RUF015
    for result in every_way(path, cuts, chunk, on_error="skip", **layout):
        assert result.documents == [document for document in every if document.strip() and BAD not in document]
        assert result.rejected == expected
    if expected:
        assert failure(path, how=read_cut, cuts=cuts, **layout).place == f"line {expected[0]}"


def test_in_a_large_document_only_the_bad_line_is_skipped(tmp_path):
    path = write(tmp_path, "a.txt", b"good line\n" * 20 + b"bad \xff\n" + b"good line\n" * 20)
    for result in every_way(path, [33, 203, 300], 16, on_error="skip", shard_size=50):
        assert (result.documents, result.rejected) == (["good line\n" * 40], [21])


def test_a_large_document_is_shared_between_parts(tmp_path):
    text = "".join(f"line {number}\n" for number in range(1000))
    result = read_cut(write(tmp_path, "a.txt", text), shard_size=1000)
    assert result.documents == [text]
    assert len(result.blocks) == 9
    assert all(piece.endswith("\n") for piece in result.pieces)


VALUES = texts("a", "é", "😀", " ", "\n", "\r\n", '"', "\\", "}", "]", "[{", ",", "\u2028", "\0", size=8)
OTHERS = st.sampled_from([1, 2.5, "x", None, float("nan"), [1, "a", {}], {"text": 3}, 1 << 70])
RECORDS = st.fixed_dictionaries({"text": VALUES | st.none()}, optional={"other": OTHERS})
BROKEN = ['{"text": "a"', '{"text": 1}', "{}", "7", '{"text": "a"} {"text"', '{"text": "a", "b": {}', "null"]


@QUICK
@given(
    st.lists(RECORDS | st.sampled_from([*BROKEN, "", " "]), max_size=8),
    st.sampled_from(["\n", "\r\n", " \n"]),
    st.booleans(),
    CUTS,
    CHUNKS,
    SHARDS,
)
def test_json_lines(folder, items, end, escaped, cuts, chunk, shard_size):
    lines = [item if isinstance(item, str) else json.dumps(item, ensure_ascii=escaped) for item in items]
    path = write(folder, "a.jsonl", end.join(lines))
    every = [item["text"] or "" for item in items if isinstance(item, dict)]
    broken = [number for number, item in enumerate(items, 1) if item in BROKEN]
    for result in every_way(path, cuts, chunk, on_error="skip", shard_size=shard_size):
        assert result.documents == [text for text in every if text.strip()]
        assert len(result.documents) + result.dropped["empty"] == len(every)
        assert result.rejected == broken
    if broken:
        assert failure(path, how=read_cut, cuts=cuts).place == f"line {broken[0]}"


@QUICK
@given(st.lists(RECORDS | st.just({}), max_size=6), st.sampled_from([None, 0, 2]), st.booleans(), CUTS, CHUNKS)
def test_json_arrays_and_indented_objects(folder, records, indent, as_array, cuts, chunk):
    objects = "\n".join(json.dumps(record, indent=1) if record else "{\n}" for record in records)
    path = write(folder, "a.json", json.dumps(records, indent=indent, ensure_ascii=False) if as_array else objects)
    for result in every_way(path, cuts, chunk, on_error="skip"):
        assert result.documents == [record["text"] for record in records if (record.get("text") or "").strip()]
        assert result.rejected == [number for number, record in enumerate(records, 1) if not record]


CELLS = texts("a", "é", " ", "\n", '"', ",", ";", "\t", "\\", "\0", "\ufeff", "NA", size=6)


@QUICK
@given(
    st.lists(st.lists(CELLS, min_size=2, max_size=2) | st.sampled_from([[], ["x"], ["x", "y", "z"]]), max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    CUTS,
    CHUNKS,
)
def test_csv(folder, rows, delimiter, end, quoting, cuts, chunk):
    out, broken = io.StringIO(), []
    writer = csv.writer(out, delimiter=delimiter, lineterminator=end, quoting=quoting)
    for row in [["text", "identifier of the row"], *rows]:
        if len(row) in (1, 3):
            broken.append(out.getvalue().count("\n") + 1)
        writer.writerow(row)
    path = write(folder, "a.csv", out.getvalue())
    for result in every_way(path, cuts, chunk, on_error="skip"):
        assert result.documents == [row[0] for row in rows if len(row) == 2 and row[0].strip()]
        assert result.rejected == broken


@QUICK
@given(texts("a", "\n", '"', '""', ",", "\t", "\r", "\udcfe"), st.sampled_from(",\t"), CUTS, CHUNKS)
def test_damaged_csv_reads_the_same_every_way(folder, body, delimiter, cuts, chunk):
    path = write(folder, "a.csv", f"id{delimiter}text\n{body}".encode(errors="surrogateescape"))
    first, *others = every_way(path, cuts, chunk, on_error="skip")
    for other in others:
        assert (other.documents, other.rejected, other.dropped) == (first.documents, first.rejected, first.dropped)


@QUICK
@given(st.lists(st.integers(0, 30), max_size=12), st.integers(1, 40))
def test_ranges_cover_everything_once_within_the_limit(weights, limit):
    units = unit_ranges(weights, limit)
    assert [index for start, stop in units for index in range(start, stop)] == list(range(len(weights)))
    assert all(stop - start == 1 or sum(weights[start:stop]) <= limit for start, stop in units)
    spans = byte_ranges(sum(weights), limit)
    assert [index for start, stop in spans for index in range(start, stop)] == list(range(sum(weights)))
    assert all(stop - start <= limit for start, stop in spans)
