"""Images with sidecars and with metadata files."""

import argparse
import io
import json
import tarfile
import wave
import zipfile
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from stage_runs import build, failure, put, records, refusal, run_jobs, totals

import environments
import runs
from shardsmith.cli.commands import init
from shardsmith.pipeline.config import read


def picture(number):
    Image.new("RGB", (4, 3), (number, 0, 0)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def lay_out(files, folder="data"):
    for name, content in files.items():
        runs.write(Path(folder, name), content.encode() if isinstance(content, str) else content)


def pictures(*names):
    return {name: picture(number) for number, name in enumerate(names)}


def stored(split="train", **config):
    """The records, with each image's name in its place."""
    if config:
        build(tokenizer="none", **config)
    return [record | {"image": record["image"]["path"]} for record in records(split)]


def rejected():
    lines = Path("results/rejected.jsonl").read_text().splitlines()
    return sorted((entry["file"], entry["line"]) for entry in map(json.loads, lines))


def proposed():
    assert init.main(argparse.ArgumentParser(), ["data", "-o", "mine.yaml"])
    return read(Path("mine.yaml"))


PAIRS = pictures("1.png", "2.v1.png", "3.png") | {
    "1.txt": "a ferry\r\n",
    "1.json": '{"score": 1}',
    "1.cls": "7\n",
    "2.v1.txt": "two\nlines",
    "2.v1.png.json": '{"score": 0.5,\n"tags": ["a"]}',
    "2.v1.xml": b"<a/>\n",
}
PAIRED = [
    {"image": "1.png", "json": {"score": 1.0, "tags": None}, "label": 7, "text": "a ferry", "xml": None},
    {"image": "2.v1.png", "json": {"score": 0.5, "tags": ["a"]}, "label": None, "text": "two\nlines", "xml": b"<a/>\n"},
    {"image": "3.png", "json": None, "label": None, "text": None, "xml": None},
]


@pytest.mark.parametrize("shard_size", [100, "1MB"])
def test_files_that_share_a_stem_are_one_record(shard_size):
    lay_out(PAIRS, "data/cats")
    assert stored(shard_size=shard_size) == PAIRED
    assert records()[0]["image"]["bytes"] == picture(0)
    assert runs.manifest(Path("results"))["inputs"]["files"] == len(PAIRS)


@pytest.mark.parametrize("path", ["all.zip", "all.tar.gz/**/*"])
def test_in_an_archive_that_is_read_as_a_folder(path):
    lay_out(PAIRS)
    with zipfile.ZipFile("all.zip", "w", zipfile.ZIP_DEFLATED) as zipped, tarfile.open("all.tar.gz", "w:gz") as tar:
        for name in sorted(PAIRS, key=lambda name: name[::-1]):
            zipped.write(f"data/{name}", name)
            tar.add(f"data/{name}", name)
    assert stored(input=path) == PAIRED


def test_class_folders_and_columns_and_an_edited_caption():
    lay_out(pictures("cat/1.png", "dog/1.png") | {"cat/1.txt": "a cat", "dog/1.txt": "a dog"})
    lay_out({"cat/1.json": '{"id": 1, "odd": 1}', "dog/1.json": '{"id": 2, "odd": "x"}'})
    config = {
        "columns": {"image": "image", "id": "json.id", "text": "text", "label": "label"},
        "where": "'dog' in text",
    }
    assert stored(**config) == [{"image": "1.png", "id": 2, "text": "a dog", "label": 1}]
    lay_out({"dog/1.txt": "a big dog"})
    assert stored(**config)[0]["text"] == "a big dog"


def test_a_glob_of_the_images_alone_joins_nothing():
    lay_out(PAIRS | {"metadata.csv": "file_name,n\n1.png,1\n"})
    assert stored(input="data/*.png") == [{"image": name} for name in ("1.png", "2.v1.png", "3.png")]


def test_bad_sidecars():
    lay_out(pictures("1.png", "2.png", "3.png") | {"1.txt": "one", "2.txt": b"caf\xe9 \xff", "3.cls": "cat"})
    assert "2.png: in 2.txt beside it: not valid UTF-8" in failure(tokenizer="none")
    lay_out({"4.txt": "four"})
    assert "4.txt: no image or sound has the same name" in failure(tokenizer="none")
    assert stored(on_error="skip") == [{"image": "1.png", "label": None, "text": "one"}]
    assert totals() == (4, 1, {"invalid": 3})
    assert rejected() == [("data/2.png", 1), ("data/3.png", 1), ("data/4.txt", 1)]


def write_table(path, rows):
    if path.endswith("jsonl"):
        put(path, rows)
    elif path.endswith("csv"):
        lay_out({path: "".join(",".join(map(str, row)) + "\n" for row in [rows[0], *map(dict.values, rows)])}, ".")
    else:
        pq.write_table(pa.Table.from_pylist(rows), path)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_each_split_folder_has_its_metadata(suffix):
    lay_out(pictures("train/a/1.png", "train/b/1.png", "test/1.png"))
    rows = [{"file_name": "./b/1.png", "text": "bee", "n": 2}, {"file_name": "a\\1.png", "text": "ant", "n": 1}]
    write_table(f"data/train/metadata.{suffix}", rows)
    write_table(f"data/test/metadata.{suffix}", [{"file_name": "1.png", "text": "cat", "n": 0.5}])
    assert stored(on_error="fail") == [
        {"image": "1.png", "text": "ant", "n": 1},
        {"image": "1.png", "text": "bee", "n": 2},
    ]
    assert stored("test") == [{"image": "1.png", "text": "cat", "n": 0.5}]
    assert "classes" not in runs.manifest(Path("results"))


def test_metadata_in_a_tar():
    lay_out(pictures("1.png", "2.png") | TABLE)
    with tarfile.open("all.tar", "w") as tar:
        tar.add("data")
    assert stored(input="all.tar") == [{"image": "1.png", "text": "a ferry"}, {"image": "2.png", "text": "a gull"}]


def test_an_edited_row_redoes_only_its_part():
    lay_out(pictures("1.png", "2.png", "3.png"))
    rows = [{"file_name": f"{number}.png", "day": date(2020, 1, number)} for number in (1, 2, 3)]

    def shards():
        write_table("data/metadata.parquet", rows)
        build(tokenizer="none", shard_size=100)
        return {(path, path.stat().st_mtime_ns) for path in Path("results/train").rglob("*.parquet")}

    before = shards()
    rows[1]["day"] = date(2021, 5, 5)
    assert (len(before), len(shards() - before)) == (3, 1)
    assert [record["day"] for record in records()] == [row["day"] for row in rows]


def test_rows_and_files_that_do_not_match():
    lay_out(pictures("1.png", "2.png", "3.png"))
    rows = [{"file_name": name, "n": number} for number, name in enumerate(["1.png", "2.png", "9.png", "1.png", None])]
    put("data/metadata.jsonl", rows[:2])
    assert "data/3.png: no metadata file has a row for it. Add a row" in refusal(tokenizer="none")
    put("data/metadata.jsonl", [*rows[:2], rows[3]])
    assert "metadata.jsonl, line 3: an earlier row has the same file" in refusal(tokenizer="none")
    put("data/metadata.jsonl", rows)
    assert "metadata.jsonl, line 3: `file_name` is '9.png', and the source has no such" in refusal(tokenizer="none")
    lay_out({"metadata.jsonl": Path("data/metadata.jsonl").read_text() + "{broken\n"})
    assert stored(on_error="skip") == [{"image": "1.png", "n": 0}, {"image": "2.png", "n": 1}]
    assert totals() == (7, 2, {"invalid": 5})
    assert rejected() == [("data/3.png", 1), *(("data/metadata.jsonl", line) for line in (3, 4, 5, 6))]
    assert stored(limit=1) == [{"image": "1.png", "n": 0}]


def test_columns_that_clash():
    lay_out(pictures("train/1.png", "test/1.png"))
    put("data/train/metadata.jsonl", [{"file_name": "1.png", "n": 1}])
    put("data/test/metadata.jsonl", [{"file_name": "1.png", "n": "one"}])
    assert "its columns do not fit those of data/test/metadata.jsonl" in refusal(tokenizer="none")
    put("data/test/metadata.jsonl", [{"file_name": "1.png", "image": "one"}])
    assert "has the column `image`" in refusal(tokenizer="none")


AS_DATASETS_HAS_IT = """
import datasets, json, os
data = datasets.load_dataset("imagefolder", data_dir="data", cache_dir="cache")
data = data.cast_column("image", datasets.Image(decode=False))
rows = {name: [row | {"image": os.path.basename(row["image"]["path"])} for row in own] for name, own in data.items()}
json.dump(rows, open("expected.json", "w"))
"""


def test_the_records_are_those_of_datasets(tmp_path):
    lay_out(pictures("train/a/1.png", "train/b/2.png", "train/b/3.png", "test/a/4.png"))
    rows = [
        {"file_name": name, "text": name, "box": {"x": 1, "tags": ["a"]}}
        for name in ("b/3.png", "./a/1.png", "b\\2.png")
    ]
    put("data/train/metadata.jsonl", rows)
    put("data/test/a/metadata.jsonl", [rows[0] | {"file_name": "4.png"}])
    runs.command(tmp_path, [environments.python("trainer", tmp_path), "-c", AS_DATASETS_HAS_IT])
    build(tokenizer="none", input=str(Path("data").resolve()))
    expected = json.loads(Path("expected.json").read_text())
    assert len(expected["train"]) == 3
    for split in "train", "test":
        assert stored(split) == sorted(expected[split], key=lambda row: row["image"])


def test_sounds_with_transcripts_to_webdataset():
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(8000))
    lay_out({"1.wav": sound.getvalue(), "1.txt": "silence\n", "1.cls": "3"})
    run_jobs(proposed() | {"formats": ["webdataset"]})
    with tarfile.open(next(Path("results/train").rglob("*.tar"))) as tar:
        members = {member.name.partition(".")[2]: tar.extractfile(member).read() for member in tar}
    assert members.items() >= {"audio.wav": sound.getvalue(), "text.txt": b"silence", "label.cls": b"3"}.items()


CAPTIONS = {"1.txt": "a ferry", "2.txt": "a gull"}
TABLE = {"metadata.csv": "file_name,text\n1.png,a ferry\n2.png,a gull\n"}


@pytest.mark.parametrize("others", [{}, {"download.sh": "wget"}])
@pytest.mark.parametrize("captions", [CAPTIONS, TABLE, {"metadata.csv": TABLE["metadata.csv"] + "3.png,gone\n"}])
def test_init_keeps_pictures_and_captions(captions, others):
    lay_out(pictures("1.png", "2.png") | captions | others)
    config = proposed()
    assert config["tokenizer"] == "none"
    run_jobs(config)
    assert records() == [{"image": picture(0), "text": "a ferry"}, {"image": picture(1), "text": "a gull"}]


@pytest.mark.parametrize("images, times", [(["logo.png"], 1), (["0.png"], 1), (["0.png", "1.png"], 600)])
def test_init_takes_texts_with_a_logo_or_books_with_covers_for_text(images, times):
    lay_out(pictures(*images) | {f"{number}.txt": text * times for number, text in enumerate(runs.texts(3))})
    config = proposed()
    assert (config["input"], config["tokenizer"]["train"]) == ("data/**/*.txt", "byte-bpe")


def test_metadata_as_a_spreadsheet_saves_it_on_windows():
    table = "file_name;caption\r\n1.png;Un café près de la fenêtre\r\n2.png;Une crème brûlée\r\n"
    lay_out(pictures("1.png", "2.png") | {"metadata.csv": table.encode("cp1252")})
    assert "line 2: not valid UTF-8. Name the file's encoding" in refusal(tokenizer="none")
    run_jobs(proposed())
    assert [record["caption"] for record in records()] == ["Un café près de la fenêtre", "Une crème brûlée"]
