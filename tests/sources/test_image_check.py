"""The check that every image file passes."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from image_cases import encoded, photograph
from PIL import Image
from source_reading import failure, read, write

from shardsmith.sources import image_check
from shardsmith.sources.faults import RecordError

JPEG, PNG = encoded(photograph()), encoded(photograph(), "PNG")
_THUMBNAIL = b"Exif\0\0" + encoded(photograph((16, 16)))
_START = b"\xff\xd8\xff\xe1" + (len(_THUMBNAIL) + 2).to_bytes(2) + _THUMBNAIL
WITH_THUMBNAIL = _START + JPEG[2:]
SOUND = {
    "a PNG": PNG,
    "CMYK": encoded(photograph().convert("CMYK")),
    "progressive": encoded(photograph(), progressive=True),
    "a thumbnail": WITH_THUMBNAIL,
    "trailing bytes": JPEG + b"\r\nmade by a camera" + bytes(100),
    "a PNG with trailing bytes": PNG + b"\n",
}
BROKEN = {
    "cut": JPEG[:-500],
    "cut in the header": JPEG[:100],
    "cut after a thumbnail": WITH_THUMBNAIL[:-500],
    "cut at the thumbnail's end": _START,
    "filled with zeros": WITH_THUMBNAIL[:-500] + bytes(50_000),
    "a PNG filled with zeros": PNG[:-500] + bytes(500),
    "an error page": b"<!DOCTYPE html><title>404</title>",
    "text that starts like a bitmap": b"BMW is not available in your country",
}


@pytest.mark.parametrize("case", SOUND)
def test_odd_files_pass_without_being_decoded(case, tmp_path, monkeypatch):
    monkeypatch.delattr(Image, "open")
    assert read(write(tmp_path, "a.JPEG", SOUND[case]), text=None).rows[0]["image"]["bytes"] == SOUND[case]


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_file_is_a_bad_record(case, tmp_path):
    paths = write(tmp_path, "a.JPEG", JPEG), write(tmp_path, "b.JPEG", BROKEN[case])
    assert failure(*paths, text=None).file == paths[1]
    result = read(*paths, text=None, on_error="skip")
    assert (len(result.rows), result.dropped) == (1, {"invalid": 1})


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF"])
def test_each_format_whole_and_cut(format):
    Image.init()
    if format not in Image.SAVE:
        pytest.skip(f"This Pillow writes no {format}")
    content = encoded(photograph(), format)
    image_check.require_whole(content)
    image_check.require_whole(content + b"trailing")
    for size in 5, 20, len(content) // 2, len(content) - 100:
        with pytest.raises(RecordError):
            image_check.require_whole(content[:size])


def test_the_image_column_of_a_hub_file(tmp_path):
    features = {"photo": {"_type": "Image"}, "n": {"dtype": "int64", "_type": "Value"}}
    photos = [{"bytes": content, "path": "a.jpg"} for content in (JPEG, None, JPEG[:-500], PNG)]
    table = pa.table(
        {"photo": photos, "n": range(4)}, metadata={"huggingface": json.dumps({"info": {"features": features}})}
    )
    pq.write_table(table, path := str(tmp_path / "a.parquet"))
    assert "row 3" in str(failure(path, text=None))
    for columns, left in [(None, [0, 1, 3]), ({"n": "n", "x": "photo.bytes"}, [0, 1, 3]), ({"n": "n"}, [0, 1, 2, 3])]:
        assert [row["n"] for row in read(path, text=None, columns=columns, on_error="skip").rows] == left
