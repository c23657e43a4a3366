"""The step `image`, against Pillow's own operations."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from image_cases import decoded, encoded, photograph
from layout_cases import tar
from PIL import Image, ImageOps
from stage_runs import build, records, refusal, run_jobs, totals

import runs
from shardsmith.cli.commands import inspect
from shardsmith.cli.survey.proposal import propose
from shardsmith.steps.image.conversion import Conversion

JPEG, PNG = encoded(photograph()), encoded(photograph(), "PNG")


def convert(content, short_side=None, long_side=None, format=None):
    return Conversion(short_side, long_side, format, 95, 10**7).convert(content)


def distance(content, expected):
    image = decoded(content)
    assert (image.mode, image.size) == ("RGB", expected.size)
    return np.abs(np.asarray(image, int) - np.asarray(expected, int))


def put_files(files):
    for name, content in files.items():
        runs.write(Path("data", name), content)


def keys(settings, *later):
    return {"tokenizer": "none", "steps": [{"image": settings}, *later]}


@pytest.mark.parametrize(
    ("size", "sides", "expected"),
    [
        ((500, 375), (256, None), (341, 256)),
        ((375, 500), (None, 100), (75, 100)),
        ((900, 300), (200, 300), (300, 100)),
        ((2000, 3), (None, 10), (10, 1)),
        ((33, 32), (31, None), (32, 31)),
        ((1, 50), (None, 49), (1, 49)),
    ],
)
def test_the_pixels_are_those_of_pillows_bicubic_filter(size, sides, expected):
    image = photograph(size)
    result = convert(encoded(image, "PNG"), *sides)
    assert (result.width, result.height) == expected
    errors = distance(result.content, image.resize(expected, Image.Resampling.BICUBIC))
    assert errors.max() <= 4 and errors.mean() < 0.5  # Pillow rounds and clips after the columns, we after the rows.


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_turned_once(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    source = photograph((30, 20)).resize((243, 162))
    content = encoded(source, format, exif=exif)
    upright = ImageOps.exif_transpose(decoded(encoded(source, "PNG", exif=exif)))
    result = convert(content, 40)
    assert distance(result.content, upright.resize((40, 60) if orientation > 4 else (60, 40))).mean() < 5
    assert 0x0112 not in decoded(result.content).getexif()


def _palette():
    image = Image.new("P", (8, 8), 1)
    image.putpalette([0, 0, 0, 200, 100, 50])
    return image


@pytest.mark.parametrize(
    ("content", "colour"),
    [
        (encoded(Image.new("RGBA", (8, 8), (0, 0, 255, 128)), "PNG"), (127, 127, 255)),
        (encoded(Image.new("LA", (8, 8), (0, 0)), "PNG"), (255, 255, 255)),
        (encoded(Image.new("RGB", (8, 8), (1, 2, 3)), "PNG", transparency=(1, 2, 3)), (255, 255, 255)),
        (encoded(_palette(), "PNG"), (200, 100, 50)),
        (encoded(_palette(), "PNG", transparency=1), (255, 255, 255)),
        (encoded(_palette(), "GIF"), (200, 100, 50)),
        (encoded(Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)), "PNG"), (100, 100, 100)),
        (encoded(Image.new("F", (8, 8), 0.2), "TIFF"), (51, 51, 51)),
        (encoded(Image.new("1", (8, 8), 1), "PNG"), (255, 255, 255)),
        (encoded(Image.new("L", (8, 8), 77)), (77, 77, 77)),
        (encoded(Image.new("CMYK", (8, 8), (0, 255, 255, 0))), (255, 0, 0)),
        (encoded(Image.new("RGB", (8, 8), (200, 100, 50)), keep_rgb=True), (200, 100, 50)),
    ],
    ids=lambda value: decoded(value).mode if isinstance(value, bytes) else "",
)
@pytest.mark.parametrize("side", [8, 4])
def test_colours(content, colour, side):
    assert distance(convert(content, side).content, Image.new("RGB", (side, side), colour)).max() <= 3


def test_files_with_columns_dedup_shuffle_and_one_database():
    small = encoded(photograph((30, 20), 1))
    tiny = encoded(photograph((8, 8)))
    put_files({"cat/1.jpg": JPEG, "cat/2.jpg": JPEG + b"\n", "dog/3.jpg": small, "dog/4.JPEG": PNG, "dog/5.jpg": tiny})
    config = keys({"short_side": 40}, {"where": "height >= 20"}, {"dedup": {"by": "image.bytes"}})
    config |= {"formats": ["lmdb"], "lmdb": {"merge": True}, "shuffle": True}
    columns = {"image": "image.bytes", "name": "image.path", "label": "label", "w": "width"}
    assert build(**config, columns=columns)["image"] == 1
    found = {record["name"]: record for record in records()}
    assert {name: (own["label"], own["w"], decoded(own["image"]).format) for name, own in found.items()} == {
        "1.jpg": (0, 60, "JPEG"),
        "3.jpg": (1, 30, "JPEG"),
        "4.png": (1, 60, "PNG"),
    }
    assert found["3.jpg"]["image"] == small and decoded(found["1.jpg"]["image"]).size == (60, 40)
    assert "image" not in build(**config)
    assert list(records()[0]) == ["image", "label", "width", "height"]


def test_drops_have_reasons_and_a_null_passes(capsys):
    huge = encoded(Image.new("1", (2000, 2000)), "PNG")[:100]  # Decoding it would fail.
    contents = [JPEG[:-500], huge, None, b"<html>", PNG, JPEG[:-500] + bytes(50_000)]
    pq.write_table(pa.table({"photo": contents, "n": range(6)}), "a.parquet")
    build(input="a.parquet", **keys({"max_pixels": 1_000_000}))
    assert records() == [
        {"photo": None, "n": 2, "width": None, "height": None},
        {"photo": PNG, "n": 4, "width": 120, "height": 80},
    ]
    assert totals() == (6, 2, {"image:undecodable": 3, "image:max_pixels": 1})
    capsys.readouterr()
    inspect.main(ArgumentParser(), ["results", "--dropped", "image:max_pixels"])
    assert "a.parquet, row 2\timage:max_pixels" in capsys.readouterr().out


def test_a_very_long_line_of_pixels_is_refused():
    assert convert(encoded(Image.new("1", (2_000_000, 1)), "PNG"), long_side=256).rule == "max_pixels"


def test_a_member_is_named_after_its_new_format():
    put_files({"a.tar": tar({"0.png": PNG, "0.txt": "one", "1.png": JPEG, "1.txt": "two"})})
    for settings, name, format in ({}, "png", "PNG"), ({"format": "jpeg"}, "jpg", "JPEG"):
        build(**keys(settings))
        assert [(decoded(own[name]).format, own["txt"]) for own in records()] == [(format, "one"), (format, "two")]
    assert "png" not in records()[0]


def test_the_column_and_the_settings_are_checked():
    pq.write_table(pa.table({"left": [JPEG], "right": [JPEG], "n": [1]}), "a.parquet")
    pq.write_table(pa.table({"n": [1]}), "b.parquet")
    assert "left, right. Name one in `column`" in refusal(input="a.parquet", **keys({}))
    assert "`n` is int64" in refusal(input="a.parquet", **keys({"column": "n"}))
    assert "no field `up`" in refusal(input="a.parquet", **keys({"column": "up"}))
    assert "no column holds" in refusal(input="b.parquet", **keys({}))
    assert "1 to 100" in refusal(input="a.parquet", **keys({"quality": 101}))
    build(input="a.parquet", **keys({"column": "right", "long_side": 12}))
    assert records()[0]["left"] == JPEG and decoded(records()[0]["right"]).size == (12, 8)


def test_init_says_how_to_keep_the_image_feature():
    put_files({"cat/1.jpg": JPEG})
    lines = propose("data", Path("config.yaml")).splitlines()
    config = yaml.safe_load("\n".join(line for line in lines if "remove this line for parquet" not in line))
    run_jobs(config | {"formats": ["parquet"]})
    assert records()[0]["image"] == {"bytes": JPEG, "path": "1.jpg"}


def test_init_suggests_the_step_for_large_images():
    put_files({"small/cat/1.jpg": JPEG, "large/cat/1.jpg": encoded(photograph((600, 400)))})
    assert "steps" not in propose("data/small", Path("config.yaml"))
    text = propose("data/large", Path("config.yaml"))
    assert "600 × 400" in text and "steps" not in yaml.safe_load(text)
    run_jobs(yaml.safe_load(text.replace("# steps", "steps")))
    assert decoded(records()[0]["image"]).size == (384, 256)
