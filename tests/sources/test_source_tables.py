"""Parquet, Arrow files and folders of images."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from image_cases import encoded, photograph
from layout_cases import png
from source_reading import CLEAN, failure, read, read_cut, reading, write

from shardsmith import sources
from shardsmith.sources.listing import layout
from shardsmith.sources.listing.classes import classes_of

KINDS = ["parquet", "arrow", "feather"]
JPEG = encoded(photograph((8, 8)))


def save(folder, kind, table, rows=2, name="a"):
    """An .arrow file is a stream, as `datasets` saves it."""
    path = Path(folder, f"{name}.{kind}")
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.table(table)
    if kind == "parquet":
        pq.write_table(table, path, row_group_size=rows)
    else:
        options = pa.ipc.IpcWriteOptions(compression="zstd" if kind == "feather" else None)
        with (pa.ipc.new_stream if kind == "arrow" else pa.ipc.new_file)(path, table.schema, options=options) as writer:
            writer.write_table(table, max_chunksize=rows)
    return str(path)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "type", [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())], ids=str
)
def test_documents(tmp_path, kind, type):
    if (kind, type) == ("parquet", pa.string_view()) and int(pa.__version__.partition(".")[0]) < 21:
        pytest.skip("this pyarrow cannot write a string view to Parquet")
    texts = pa.array([None, CLEAN[0], "", *CLEAN[1:], " ", "kept\r\nas is"], type)
    path = save(tmp_path / "a {b} é", kind, {"id": range(7), "text": texts})
    for result in read(path), read_cut(path, shard_size=1), read_cut(path, shard_size=200):
        assert (result.documents, result.dropped, result.lines) == ([*CLEAN, "kept\r\nas is"], {"empty": 3}, 7)


@pytest.mark.parametrize("kind", KINDS)
def test_nested_and_dotted_names(tmp_path, kind):
    path = save(tmp_path, kind, {"a": [{"b": "x", "c": 1}, None, {"b": "y", "c": 2}], "d.e": ["p", "q", "r"]})
    assert read(path, text="a.b").documents == ["x", "y"]
    assert read(path, text="d.e").documents == ["p", "q", "r"]
    picked = read(path, text=None, columns={"n": "a.c", "flat": "d.e"}).table
    assert picked.to_pydict() == {"n": [1, None, 2], "flat": ["p", "q", "r"]}
    assert "a, a.b, a.c, d.e" in failure(path, on_error="skip").problem
    assert "int64, not a string" in failure(path, text="a.c").problem


@pytest.mark.parametrize("kind", KINDS)
def test_tokenized_columns_keep_their_types(tmp_path, kind):
    table = pa.table(
        {
            "input_ids": pa.array([[1, 2], [3], []], pa.list_(pa.int32())),
            "attention_mask": pa.array([[1, 0]] * 3, pa.list_(pa.int8(), 2)),
            "tokens": pa.array([[65535], [], [0]], pa.large_list(pa.uint16())),
            "weight": pa.array([0.5, None, 2], pa.float32()),
            "raw": [b"\xff", b"", None],
        }
    )
    path = save(tmp_path, kind, table)
    for result in read(path, text=None), read_cut(path, text=None, shard_size=1):
        assert result.table.equals(table)


@pytest.mark.parametrize("kind", KINDS)
def test_a_bad_row_is_numbered_across_ranges(tmp_path, kind):
    texts = pa.array([b"a", b"b", b"c", b"d", b"e", b"\xff", b"g"]).view(pa.string())
    path = save(tmp_path, kind, {"text": texts})
    error = failure(path, how=read_cut, shard_size=1)
    assert error.place == "row 6"
    assert "UTF-8" in error.problem
    result = read_cut(path, shard_size=1, on_error="skip")
    assert (result.documents, result.rejected) == (list("abcdeg"), [6])


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_cut_anywhere_is_an_error(tmp_path, kind):
    data = Path(save(tmp_path, kind, {"text": CLEAN})).read_bytes()
    for length in range(0, len(data), 4):
        assert "cut short" in failure(write(tmp_path, f"b.{kind}", data[:length]), on_error="skip").problem


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_is_known_by_its_content(tmp_path, kind):
    assert read(Path(save(tmp_path, kind, {"text": CLEAN})).rename(tmp_path / "data")).documents == CLEAN


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_without_rows(tmp_path, kind):
    path = save(tmp_path, kind, {"text": pa.array([], pa.string())})
    assert read(path).documents == read_cut(path, text=None).rows == []


def test_later_files_are_cast_to_the_first_only_without_loss(tmp_path):
    first = save(tmp_path, "parquet", {"n": pa.array([1], pa.int8()), "s": ["a"]})

    def second(**table):
        return save(tmp_path, "arrow", table)

    wider = second(s=pa.array(["b"], pa.large_string()), n=[2])
    assert read(first, wider, text=None).rows == [{"n": 1, "s": "a"}, {"n": 2, "s": "b"}]
    assert failure(first, second(n=[2, 300], s=["b", "c"]), text=None).place == "row 2"
    assert "string here, not int8" in failure(first, second(n=["2"], s=["b"]), text=None).problem
    assert "lacks it" in failure(first, second(n=[2]), text=None).problem
    assert "`more`" in failure(first, second(n=[2], s=["b"], more=[1]), text=None).problem


@pytest.mark.parametrize("odd", ["", "\\ud83d"], ids=["by Arrow", "line by line"])
def test_json_lines_take_the_types_of_a_table_before_them(tmp_path, odd):
    kinds = {
        "fixed": pa.list_(pa.int8(), 2),
        "large": pa.large_list(pa.struct({"n": pa.uint64(), "ok": pa.bool_()})),
        "x": pa.float32(),
        "s": pa.large_string(),
    }
    rows = [
        {"fixed": None, "large": [None, {"n": 2**64 - 1, "ok": True}], "x": -0.5, "s": "é"},
        {"fixed": [-1, None], "large": None, "x": None, "s": None},
        {"fixed": [1, 2], "large": [{"n": None, "ok": False}], "x": 3, "s": ""},
    ]
    first = save(tmp_path, "arrow", pa.Table.from_pylist(rows, pa.schema(kinds)))
    second = write(tmp_path, "b.jsonl", "".join(json.dumps(row) + "\n" for row in rows) + f'{{"s": "{odd}"}}')
    assert read(first, second, text=None).rows[:-1] == rows * 2


def test_parquet_weighs_its_numbers_as_decoded(tmp_path):
    table = {"mask": pa.array([[1] * 1000] * 100, pa.list_(pa.int8())), "ids": [[7] * 1000] * 100}
    path = save(tmp_path, "parquet", table, rows=10)
    how = reading(text=None, shard_size=200_000)
    assert sources.weigh(path, 1 << 20, how) == 900_000
    assert len(sources.cut(path, how)) == 5


def test_a_saved_dataset_dict(tmp_path):
    write(tmp_path, "saved/dataset_dict.json", json.dumps({"splits": ["train", "test"]}))
    for split, shards in ("train", 2), ("test", 1):
        for name in "state.json", "dataset_info.json", "cache-0123456789abcdef.arrow":
            write(tmp_path, f"saved/{split}/{name}", "{}")
        for shard in range(shards):
            table = pa.table({"ids": [[shard]]}, metadata={"huggingface": "{}"})
            save(tmp_path / "saved" / split, "arrow", table, name=f"data-{shard:05d}-of-{shards:05d}")
    files = layout.find(str(tmp_path / "saved"), tmp_path / "out").files
    assert [file.split for file in files] == ["test", "train", "train"]
    assert read(*(file.path for file in files), text=None).rows == [{"ids": [0]}, {"ids": [0]}, {"ids": [1]}]


def test_tensor_columns_are_read_as_their_storage(tmp_path):
    storage = pa.array([[1, 2, 3, 4]], pa.list_(pa.int16(), 4))
    tensors = pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int16(), [2, 2]), storage)
    assert read(save(tmp_path, "arrow", {"x": tensors}), text=None).table.equals(pa.table({"x": storage}))


def test_image_parquet_keeps_its_bytes(tmp_path):
    images = [{"bytes": JPEG * count, "path": None} for count in (1, 2, 3)]
    path = save(tmp_path, "parquet", {"image": images, "label": [0, 1, 0]})
    rows = read_cut(path, text=None, columns={"image": "image.bytes", "label": "label"}, shard_size=1).rows
    assert rows == [{"image": image["bytes"], "label": label} for image, label in zip(images, [0, 1, 0], strict=True)]


def test_image_folders(tmp_path):
    contents = {
        "train/cat/1.jpg": JPEG,
        "train/test_tube/é.JPEG": JPEG * 500,
        "train/train/3.png": png(0),
        "val/cat/test_4.jpg": JPEG * 2,
        "val/loose.jpg": JPEG * 3,
    }
    for name, content in (contents | {"README.md": "Pictures", "train/cat/Thumbs.db": "junk"}).items():
        write(tmp_path / "in", name, content)
    files = layout.find(str(tmp_path / "in"), tmp_path / "out").files
    assert [file.split for file in files] == ["train"] * 3 + ["validation"] * 2
    classes = classes_of(files).names
    assert classes == ["cat", "test_tube", "train"]
    rows = read(*(file.path for file in files), text=None, classes=classes).rows
    assert [row["label"] for row in rows] == [0, 1, 2, 0, None]
    assert [row["image"] for row in rows] == [
        {"bytes": data, "path": Path(name).name} for name, data in contents.items()
    ]
    picked = read(files[0].path, text=None, classes=classes, columns={"image": "image.bytes", "y": "label"})
    assert picked.rows == [{"image": JPEG, "y": 0}]


def test_an_empty_image(tmp_path):
    paths = write(tmp_path, "a.jpg", JPEG), write(tmp_path, "b.jpg", b"")
    assert failure(*paths, text=None).file == paths[1]
    result = read(*paths, text=None, on_error="skip")
    assert (result.rows, result.dropped) == ([{"image": {"bytes": JPEG, "path": "a.jpg"}}], {"invalid": 1})


def test_plain_text_as_records_is_never_cut(tmp_path):
    path = write(tmp_path, "a.txt", "\n\n".join(CLEAN))
    assert read_cut(path, text=None, documents="paragraph", shard_size=12).rows == [{"text": text} for text in CLEAN]
