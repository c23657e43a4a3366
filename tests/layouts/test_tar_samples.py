"""The members of a tar that share a stem are one record, in any order and whichever of them a sample has."""

import io
import random
import tarfile
from pathlib import Path

import pytest
from layout_cases import TEXTS, column, png, proposed, put, rows, tar
from PIL import Image
from stage_runs import build, failure, records, texts

from shardsmith.sources.kinds.archives import tar_parts


def pairs(keys):
    return {name: own for n, key in enumerate(keys) for name, own in [(f"{key}.png", png(n)), (f"{key}.txt", f"t{n}")]}


def shuffled(files):
    return dict(random.Random(0).sample(list(files.items()), len(files)))


def by_key(**config):
    found = rows(**config)["train"]
    assert len({row["__key__"] for row in found}) == len(found)
    return {row.pop("__key__"): row for row in found}


def expected(keys):
    return {str(key): {"png": png(n), "txt": f"t{n}"} for n, key in enumerate(keys)}


ORDERS = {
    "shuffled": shuffled,
    "captions first": lambda files: dict(sorted(files.items(), key=lambda own: own[0].endswith("png"))),
    "one caption last": lambda files: dict(sorted(files.items(), key=lambda own: own[0] == "200.txt")),
}


@pytest.mark.parametrize(("compression", "shard_size"), [(None, 100_000), ("gz", 100_000), ("gz", "128MB")])
@pytest.mark.parametrize("order", ORDERS)
def test_members_in_any_order_are_one_record(order, compression, shard_size):
    put({"a.tar" + ".gz" * bool(compression): tar(ORDERS[order](pairs(range(250))), compression)})
    assert by_key(shard_size=shard_size) == expected(range(250))
    assert (len(list(Path("results/train/parquet").iterdir())) > 1) == (shard_size == 100_000)


@pytest.mark.parametrize("order", [dict, shuffled])
def test_members_that_few_samples_have_are_null_in_the_others(order):
    files = {f"{n}.{suffix}": png(1) if suffix == "png" else "7" for n in range(1100) for suffix in ("png", "cls")}
    del files["0.cls"], files["5.png"]
    put({"a.tar": tar(order(files | {"1099.seg.png": png(9), "1099.json": '{"a": 1}'}))})
    config = proposed()
    assert "on_error" not in config
    found = by_key(**config)
    assert len(found) == 1100
    assert found["0"] == {"png": png(1), "cls": None, "seg.png": None, "json": None}
    assert found["1099"] == {"png": png(1), "cls": 7, "seg.png": png(9), "json": {"a": 1}}
    assert column("a", columns={"a": "json.a"}, where="json.a == 1") == {"train": [1]}
    assert "there is no field `pnng`" in failure(tokenizer="none", columns=["pnng"])


def test_a_member_beyond_what_planning_reads_is_named_in_columns(monkeypatch):
    monkeypatch.setattr(tar_parts, "LARGEST_LISTED", 0)
    monkeypatch.setattr(tar_parts, "SCHEMA_SAMPLE", 5000)
    put({"a.tar.gz": tar(pairs(range(40)) | {"39.cls": "3"}, "gz")})
    assert "record 40: the member .cls is in none" in failure(tokenizer="none")
    assert column("cls", columns=["png", "cls"]) == {"train": [None] * 39 + [3]}


@pytest.mark.parametrize("order", [dict, shuffled])
@pytest.mark.parametrize(
    "keys",
    [["v1.2_cat", "v1.3_dog", "v2.2_cat"], ["a", "v1", "v1.2", "Mr.Smith", "Mr.Jones"], ["cat.1", "cat.2", "dog.1"]],
)
def test_a_key_may_have_dots(keys, order):
    put({"a.tar": tar(order(pairs(keys)))})
    assert by_key(**proposed()) == expected(keys)


def test_the_numbered_frames_of_each_clip_are_one_record():
    members = {"0.png": png(1), "0.txt": "first", "1.png": png(2), "1.txt": "second"}
    put({"a.tar": tar({f"clip{n}.{name}": content for n in range(6) for name, content in members.items()})})
    assert by_key(tokenizer="none") == {f"clip{n}": members for n in range(6)}


def test_masks_go_with_their_images():
    put({"a.tar": tar(shuffled({f"{n}.{name}": png(n) for n in range(5) for name in ("png", "seg.png")}))})
    assert by_key(**proposed()) == {str(n): {"png": png(n), "seg.png": png(n)} for n in range(5)}


@pytest.mark.parametrize(("suffix", "content"), [("npy", b"\x93NUMPY\0\0\0\0"), ("png", png(1)), ("json", '{"a": 1}')])
def test_one_member_a_sample(suffix, content):
    put({"a.tar": tar({f"{n}.{suffix}": content for n in range(6)})})
    assert len(rows(**proposed())["train"]) == 6


def test_few_captions_and_a_readme():
    put({"a.tar": tar({"README.md": "About"} | {f"{n}.png": png(n) for n in range(20)} | {"7.txt": "seven"})})
    assert column("txt", **proposed()) == {"train": [None] * 7 + ["seven"] + [None] * 12}


def test_joined_shards_may_repeat_their_keys():
    put({"a.tar": tar(pairs(range(200))) * 2})
    assert column("txt") == {"train": [f"t{n}" for n in range(200)] * 2}


def test_a_sample_without_a_text_is_an_empty_document(model):
    put({"a.tar": tar(pairs(range(3)) | {f"{n}.txt": TEXTS[n] for n in range(3)} | {"3.png": png(3)})})
    build(tokenizer=model)
    assert texts() == TEXTS[:3]


def test_a_broken_image_makes_its_sample_a_bad_record():
    Image.effect_noise((64, 64), 50).save(sink := io.BytesIO(), "jpeg")
    files = {f"{n}.{suffix}": own for n in range(8) for suffix, own in [("jpg", sink.getvalue()), ("txt", f"t{n}")]}
    put({"a.tar": tar(files | {"2.jpg": sink.getvalue()[:900], "5.jpg": "<html>Not found</html>"})})
    assert "record 3: in the member 2.jpg" in failure(tokenizer="none")
    assert list(by_key(on_error="skip")) == list("013467")


def test_an_unsorted_tar_with_splits_is_a_folder_of_pairs():
    put({"a.tar": tar(shuffled(pairs(["train/cat/1", "train/dog/2", "val/dog/3"])))})
    found = rows(**proposed())
    assert {split: [row["label"] for row in own] for split, own in found.items()} == {
        "train": [0, 1],
        "validation": [1],
    }
    assert "t2" in found["validation"][0].values()


def test_a_webdataset_keeps_its_suffixes_and_its_keys():
    put({"a.tar": tar(shuffled(pairs(range(5)) | {f"{n}.cls": str(n) for n in range(5)}))})
    build(tokenizer="none", formats=["webdataset"])
    with tarfile.open(next(Path("results/train/webdataset").glob("*.tar"))) as written:
        assert {name.partition(".")[2] for name in written.getnames()} == {"png", "txt", "cls", "key.txt"}
    found = {row.pop("__key__"): row for row in records()}
    assert found == {key: row | {"cls": int(key)} for key, row in expected(range(5)).items()}
