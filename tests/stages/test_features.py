"""Class names and the features of `datasets`, from the input to the shards, and the report's counts of such records."""

import html
import io
import json
import re
import wave
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from stage_runs import build, refusal

import environments
import runs
import shardsmith
from shardsmith.cli.commands import inspect
from shardsmith.core import features

NAMES = ["cat", "<b>dog</b>", "émeu"]
FILE = pa.struct({"bytes": pa.binary(), "path": pa.string()})


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(width=40, height=30):
    Image.new("RGB", (width, height), "teal").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def sound(seconds):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(16000 * seconds))
    return file.getvalue()


def hub_file(path, labels, names=NAMES, **more):
    images = pa.array([{"bytes": picture(), "path": f"{number}.jpg"} for number in range(len(labels))], FILE)
    noted = {"img": {"_type": "Image"}, "kind": {"names": names, "_type": "ClassLabel"}}
    table = pa.table({"img": images, "kind": labels, **more})
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": noted}})}), path)


def section(name):
    found = re.search(f'<section id="{name}">(.*?)</section>', Path("results/report.html").read_text(), re.DOTALL)
    return found[1]


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


def stored_classes(output="results"):
    return features.classes(shardsmith.open(output).schema)


def test_names_follow_a_renamed_label_into_the_manifest_and_later_runs():
    hub_file("data/a.parquet", [0, 2, 2])
    build(tokenizer="none", columns={"image": "img.bytes", "y": "kind"}, formats=["lmdb"], output="first")
    assert runs.manifest(Path("first"))["classes"] == {"data": NAMES}
    build(tokenizer="none", input="first", columns={"target": "y"})
    assert runs.manifest(Path("results"))["classes"] == {"first": NAMES}
    assert stored_classes() == {"target": NAMES}


def test_a_column_that_takes_the_name_of_a_label_gets_no_names():
    hub_file("data/a.parquet", [0, 2], other=[7, 8])
    build(tokenizer="none", output="first")
    build(tokenizer="none", input="first", columns={"kind": "other"})
    assert not stored_classes() and "classes" not in runs.manifest(Path("results"))


@pytest.mark.parametrize("input", [["data/a", "data/b"], "data"])
def test_other_names_for_the_same_numbers_are_refused(input):
    hub_file("data/a/a.parquet", [0, 1])
    hub_file("data/b/b.parquet", [0, 1], ["cat", "fox"])
    message = refusal(tokenizer="none", input=input)
    assert all(part in message for part in ("`kind`", "1 is '<b>dog</b>'", "a.parquet", "'fox'", "b.parquet"))
    build(tokenizer="none", input=input, columns=["img"])


def test_a_source_may_name_further_classes():
    hub_file("a/a.parquet", [0, 1], NAMES[:2])
    hub_file("b/b.parquet", [2])
    build(tokenizer="none", input=["a", "b"])
    assert stored_classes() == {"kind": NAMES}


def test_a_source_that_is_renumbered_may_join_and_the_column_then_has_no_names():
    hub_file("a/a.parquet", [0, 1])
    hub_file("b/b.parquet", [0], ["fox"])
    Path("renumber.py").write_text("def shift(batch):\n    return batch.set_column(1, 'kind', [3] * len(batch))\n")
    build(tokenizer="none", input=["a", {"path": "b", "transform": "renumber.py:shift"}])
    assert not stored_classes()
    assert runs.manifest(Path("results"))["classes"] == {"a": NAMES, "b": ["fox"]}


@pytest.mark.parametrize("note", ["{", "[]", '{"info": {"features": {"n": {"_type": "ClassLabel", "names": 3}}}}'])
def test_odd_metadata_names_no_classes(note):
    pq.write_table(pa.table({"n": [1]}).replace_schema_metadata({"huggingface": note}), "a.parquet")
    build(tokenizer="none", input="a.parquet")
    assert not stored_classes()


def test_the_report_counts_every_class_and_samples_the_sizes(capsys):
    labels = [number * number % 7 % 3 for number in range(600)] + [None, -1]
    hub_file("data/a.parquet", labels, [*NAMES, "unseen"], caption=["<i>a teal</i> picture"] * len(labels))
    build(tokenizer="none", shuffle=True, shard_size="100kB")
    counts = Counter(labels)
    rows = [words(row) for row in re.findall("<tr>(.*?)</tr>", section("classes"), re.DOTALL)[1:]]
    named = [f"{NAMES[label]} {label} {counts[label]}" for label in sorted(range(3), key=lambda own: -counts[own])]
    assert rows == [*named, "unseen 3 0", "no label 2"]
    assert "from 30 to 30" in words(section("sizes")) and "headers of a sample" in section("sizes")
    assert '<p class="caption">&lt;i&gt;a teal&lt;/i&gt; picture</p>' in section("samples")
    assert "<b>dog" not in Path("results/report.html").read_text()

    number = next(number for number, record in enumerate(shardsmith.open("results")) if record["kind"] == 2)
    inspect.main(inspect.argparse.ArgumentParser(), ["results", str(number)])
    shown = capsys.readouterr().out
    assert "kind: 2 (émeu)" in shown and "bytes: JPEG, 40 × 30>" in shown


def test_the_report_takes_sizes_and_durations_from_their_columns():
    hub_file("data/a.parquet", [0, 1, 5], width=[640, 100, None], height=[480, 900, 5], duration=[1.5, 7200.0, 2.25])
    build(tokenizer="none")
    assert "from 100 to 480" in words(section("sizes")) and "width and height of 3 records" in words(section("sizes"))
    assert "from 1.5 to 7,200, median 2.25. About 2 hours" in words(section("durations"))
    assert "beyond the 3 classes" in Path("results/report.html").read_text()


def test_durations_come_from_the_headers_where_no_column_has_them():
    files = [{"bytes": content, "path": "a.wav"} for content in (sound(1), sound(2), sound(3), b"broken", None)]
    pq.write_table(pa.table({"audio": pa.array(files, FILE)}), "a.parquet")
    build(tokenizer="none", input="a.parquet")
    shown = words(section("durations"))
    assert "from 1 to 3, median 2" in shown and "headers of a sample of 5 records. Without a value: 2." in shown


@pytest.mark.parametrize(
    "files", [{"metadata.csv": "file_name,label\ncat/1.jpg,1\ndog/1.jpg,0\n"}, {"cat/1.cls": "1", "dog/1.cls": "0"}]
)
def test_labels_from_other_files_do_not_get_the_names_of_folders(files):
    for name in "cat", "dog":
        runs.write(Path(f"data/{name}/1.jpg"), picture())
    for name, text in files.items():
        Path("data", name).write_text(text)
    build(tokenizer="none")
    assert [record["label"] for record in shardsmith.open("results")] == [1, 0]
    assert not stored_classes()


LOAD = """
import json, sys, datasets
found = {}
for output in sys.argv[1:]:
    parquet = datasets.load_dataset("parquet", data_dir=f"{output}/train/parquet", split="train", cache_dir="cache")
    arrow = datasets.load_from_disk(output)["train"]
    assert parquet.features == arrow.features, (parquet.features, arrow.features)
    kinds = {name: getattr(feature, "names", type(feature).__name__) for name, feature in arrow.features.items()}
    images = [name for name, kind in kinds.items() if kind == "Image"]
    found[output] = [kinds, [data.select_columns(name)[0][name].size for name in images for data in (parquet, arrow)]]
print(json.dumps(found))
"""


def test_datasets_loads_the_features(tmp_path):
    python = environments.python("trainer", tmp_path)
    for name in "cat", "dog":
        runs.write(Path(f"pictures/{name}/1.jpg"), picture())
        runs.write(Path(f"calls/{name}/1.wav"), sound(1))
    hub_file("hub/a.parquet", [0, 1, 2], audio=pa.array([{"bytes": b"RIFF", "path": "a.wav"}] * 3, FILE))
    Path("same.py").write_text("def same(record):\n    return record\n")
    configs = {
        "folders": {"input": "pictures"},
        "sounds": {"input": "calls", "columns": ["audio", "label"]},
        "resized": {
            "input": "hub",
            "steps": [{"image": {"column": "img", "short_side": 15}}],
            "columns": ["img", "kind"],
        },
        "renamed": {"input": "hub", "columns": {"x": "img", "y": "kind", "z": "audio"}, "where": "kind > 0"},
        "later": {"input": "renamed", "columns": {"a": "x", "b": "y", "c": "z"}, "dedup": True},
        "transformed": {"input": "hub", "transform": "same.py:same"},
    }
    for output, config in configs.items():
        build(tokenizer="none", formats=["parquet", "arrow"], shuffle=True, output=output, **config)
    done = runs.command(tmp_path, [python, "-c", LOAD, *configs])
    sizes = [[40, 30]] * 2
    assert json.loads(next(line for line in done.text.splitlines() if line.startswith("{"))) == {
        "folders": [{"image": "Image", "label": ["cat", "dog"]}, sizes],
        "sounds": [{"audio": "Audio", "label": ["cat", "dog"]}, []],
        "resized": [{"img": "Image", "kind": NAMES}, [[20, 15]] * 2],
        "renamed": [{"x": "Image", "y": NAMES, "z": "Audio"}, sizes],
        "later": [{"a": "Image", "b": NAMES, "c": "Audio"}, sizes],
        "transformed": [{"img": "Image", "kind": NAMES, "audio": "Audio"}, sizes],
    }
