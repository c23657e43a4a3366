"""CSV and TSV as spreadsheets and scripts write them."""

import pyarrow as pa
import pytest
from source_reading import CLEAN, failure, read, read_cut, reading, write

from shardsmith import sources
from shardsmith.core.errors import InputError

BODY = '1;The ferry leaves at nine.\n2;Crème brûlée costs 7 €.\n3;"Two lines:\nthis is the second."\n'
TABLE = "id;text\n" + BODY
FORMS = {
    "plain": TABLE,
    "title": "Export of notes\n\n" + TABLE,
    "padded title": "Export of notes;\n;\n" + TABLE,
    "title that is the column's name": "Text\n" + TABLE,
    "sep line": "sep=;\n" + TABLE,
    "empty rows": "\n" + TABLE.replace("\n2", '\n;\n\n"";""\n2') + ";\n\n",
    "empty columns": TABLE.replace("text\n", "text;;\n").replace(".\n", ".;;\n").replace('"\n', '";;\n'),
    "trailing delimiter in rows": TABLE.replace(".\n", ".;\n"),
    "spaced and quoted header": '"id"; text \n' + BODY,
    "space after the delimiter": TABLE.replace(";", "; "),
    "joined files": TABLE.replace("\n2", "\nid;text\n2"),
    "doubled carriage returns": TABLE.replace(".\n", ".\r\r\n"),
}


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("form", FORMS)
def test_forms(tmp_path, form, delimiter):
    path = write(tmp_path, "a.csv", FORMS[form].replace(";", delimiter))
    for how in read, read_cut:
        result = how(path, shard_size=40)
        assert (result.documents, result.dropped) == (CLEAN, {})
        assert how(path, text=None, shard_size=40).rows == [{"id": n, "text": t} for n, t in enumerate(CLEAN, 1)]


def test_letter_case_counts_only_between_columns_that_differ_in_nothing_else(tmp_path):
    path = write(tmp_path, "a.csv", "\ufeffExport;\r\nId;Text\r\n" + BODY)
    assert read(path).documents == CLEAN
    assert read(path, text=None, columns={"n": "id"}).rows == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert read(write(tmp_path, "b.csv", "Text,text\na,b\n")).documents == ["b"]
    assert "two columns" in failure(write(tmp_path, "c.csv", "text,text\na,b\n")).problem


@pytest.mark.parametrize("texts", [["a, b", "c; d"], ["a; b", "c"], ["text", "NA", "null"]])
def test_a_single_column(tmp_path, texts):
    for form in "{}\n", '"{}"\n':
        path = write(tmp_path, "a.csv", "text\n" + "".join(map(form.format, texts)))
        assert read(path).documents == read(path, text=None).table["text"].to_pylist() == texts


def test_a_leading_space_is_text_unless_the_header_has_one_too(tmp_path):
    assert read(write(tmp_path, "a.csv", "id,text\n1, a\n2, b\n")).documents == [" a", " b"]
    assert read(write(tmp_path, "b.csv", 'id, text\n1, "a,b"\n2,  c\n')).documents == ["a,b", " c"]
    assert read(write(tmp_path, "c.csv", '"id", "text"\n1,"a"\n2, b\n')).documents == ["a", "b"]


def test_stray_quotes_are_text_in_tsv(tmp_path):
    texts = ['"Hello," she said', 'a 5" disk', '"never closed', "last"]
    assert read(write(tmp_path, "a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))).documents == texts


@pytest.mark.parametrize("rows", ['2\t"Wait\n3\tfor me\n\n4\tplease"\n', '"2\tWait\n\tfor me\n4"\tplease\n'])
@pytest.mark.parametrize("text", ["text", None])
def test_stray_quotes_that_would_join_rows_of_tsv_are_refused(tmp_path, rows, text):
    path = write(tmp_path, "a.tsv", f"id\ttext\n1\tfirst\n{rows}5\tlast\n")
    with pytest.raises(InputError, match=r"a\.tsv, line 3: a cell starts with a quote.*CSV or JSON Lines"):
        read(path, text=text)
    assert read(path, on_error="skip").documents == ["first", "last"]


def test_quoted_lines_are_one_cell_of_tsv(tmp_path):
    texts = ["two\nlines", "def f():\n\treturn 1", "a\tb\nc\td", "ends\n", "one\ntwo\tthree\nfour"]
    assert read(write(tmp_path, "a.tsv", "id\ttext\n" + "".join(f'1\t"{text}"\n' for text in texts))).documents == texts


def test_a_nul_does_not_hide_the_quote_after_it(tmp_path):
    """Arrow 21 scans eight bytes at a time once it has seen enough long cells, and that scan stops at a NUL."""
    texts = [f'some longer words {"x" * (number % 8)}\0" and more' for number in range(40_000)]
    rows = "".join('1,"{}"\n'.format(text.replace('"', '""')) for text in texts)
    assert read(write(tmp_path, "a.csv", "id,text\n1," + "word " * 300 + "\n" + rows)).documents[1:] == texts


def test_irregular_rows_keep_their_order_and_lines(tmp_path):
    path = write(tmp_path, "a.tsv", 'id\ttext\n1\t"a" b\n\t\n2\t"c\n\td"\t\t\n"id"\t"text"\n3\te\n4\tf\t\n')
    result = read(path)
    assert result.documents == ['"a" b', "c\n\td", "e", "f"]
    assert [line for _, line in result.origins] == [2, 4, 7, 8]


def test_nan_and_infinity_are_numbers(tmp_path):
    table = read(write(tmp_path, "a.csv", "x\n1\nNaN\n-inf\n"), text=None).table
    assert str(table["x"].to_pylist()) == "[1.0, nan, -inf]"


def test_numbers_only_where_nothing_is_lost(tmp_path):
    path = write(tmp_path, "a.csv", ";n;x;zip;price;day\n0;-1;1;007;1,5;2020-01-01\n1;;2.5e1;8;2;\n")
    table = read(path, text=None).table
    assert table.schema.types[:3] == [pa.int64(), pa.int64(), pa.float64()]
    assert table.to_pydict() == {
        "column_1": [0, 1],
        "n": [-1, None],
        "x": [1.0, 25.0],
        "zip": ["007", "8"],
        "price": ["1,5", "2"],
        "day": ["2020-01-01", ""],
    }


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("3,one, two", "the header has 2 cells and this row has 3"),
        ("only", "this row has 1"),
        ('3,"cut short', "not closed"),
        ('3,"a "quote" within"', "closing quote"),
    ],
)
@pytest.mark.parametrize("how", [read, read_cut])
def test_a_bad_row_has_its_line(tmp_path, row, said, how):
    path = write(tmp_path, "a.csv", f'Title\nid,text\n1,"a\nb"\n2,c\n{row}\n4,d\n')
    error = failure(path, how=how, shard_size=9)
    assert error.place == "line 6"
    assert said in error.problem
    result = how(path, on_error="skip", shard_size=9)
    assert (result.documents, result.rejected) == (["a\nb", "c", "d"], [6])


def test_a_missing_column_lists_those_present(tmp_path):
    path = write(tmp_path, "a.csv", "Title\nid;content\n1;a, b\n2;c\n")
    assert "id, content" in failure(path, on_error="skip").problem
    with pytest.raises(InputError, match="id, content"):
        sources.unpack(path, tmp_path / "copy", reading())


def test_files_of_a_source_must_agree(tmp_path):
    first = write(tmp_path, "a.csv", "id,text\n1,a\n")
    assert read(first, write(tmp_path, "b.tsv", "Text\tID\nb\t2\n"), text=None).table["id"].to_pylist() == [1, 2]
    assert failure(first, write(tmp_path, "c.csv", "id,text\n2,b\nx,c\n"), text=None).place == "line 3"
    assert "`more`" in failure(first, write(tmp_path, "d.csv", "id,text,more\n2,b,c\n"), text=None).problem


def test_a_cell_larger_than_a_block(tmp_path):
    text = 'a "line", of text\n' * 600_000
    path = write(tmp_path, "a.csv", 'id,text\n1,"{}"\n2,b\n'.format(text.replace('"', '""')))
    assert read(path).documents == [text, "b"]
