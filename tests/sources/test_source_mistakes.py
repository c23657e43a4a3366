"""Files with common mistakes: joined with cat, saved without a header, or never really downloaded."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather
from source_reading import failure, read, read_cut, write


@pytest.mark.parametrize("how", [read, read_cut])
@pytest.mark.parametrize("table", ["id,text\n1,a\n", "text,id\na,1\n", '"text","id"\n"a",1\n'])
def test_joined_spreadsheets_have_one_header(tmp_path, table, how):
    path = write(tmp_path, "a.csv", table.encode("utf-8-sig") * 2)
    assert how(path).documents == ["a", "a"]
    assert how(path, text=None).rows == [{"id": 1, "text": "a"}] * 2


def test_an_encoding_named_for_one_file_does_not_garble_its_neighbours(tmp_path):
    paths = [write(tmp_path, f"{name}.txt", "un café".encode(name)) for name in ("cp1252", "utf-8")]
    assert read(*paths, encoding="cp1252").documents == ["un café"] * 2


@pytest.mark.parametrize("encoding", ["shift_jis", "mac_croatian"])
def test_utf8_is_recognised_whatever_encoding_is_named(tmp_path, encoding):
    text = {"shift_jis": "渡し船は九時に出ます", "mac_croatian": "Galebovi čekaju kruh"}[encoding]
    paths = [write(tmp_path, f"{name}.txt", text.encode(name)) for name in (encoding, "utf-8", "utf-8-sig", "utf-16")]
    assert read(*paths, encoding=encoding).documents == [text] * 4


def test_a_first_record_is_not_taken_for_the_header(tmp_path):
    path = write(tmp_path, "a.csv", "1,hello there\n2,more\n")
    assert "no header" in failure(path, text=None).problem
    assert read(path, text=None, columns={"a": "1"}).rows == [{"a": 2}]
    assert read(write(tmp_path, "b.csv", "0,1\nx,y\n"), text=None).rows == [{"0": "x", "1": "y"}]


@pytest.mark.parametrize("page", ["<!DOCTYPE html><p>Not found", '<?xml version="1.0"?>\n<Error>Denied</Error>'])
def test_an_error_page_in_place_of_an_archive_is_not_data(tmp_path, page):
    assert "web page" in failure(write(tmp_path, "a.txt.gz", page)).problem
    assert read(write(tmp_path, "a.html.gz", page)).documents == [page]


@pytest.mark.parametrize("save", [pq.write_table, feather.write_feather])
def test_a_table_with_a_damaged_column_name_is_refused(tmp_path, save):
    path = tmp_path / "table"
    save(pa.table({"other": [1], "text": ["a"]}), path)
    path.write_bytes(path.read_bytes().replace(b"other", b"\x80ther"))
    assert "damaged" in failure(path, text=None).problem
