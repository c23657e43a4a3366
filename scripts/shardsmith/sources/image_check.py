"""Tells whether an image file is whole. Its signature and its end decide, and Pillow only where they leave doubt."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from shardsmith.sources.faults import RecordError

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_JPEG, _PNG, _PNG_END = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"
_START_OF_SCAN, _JPEG_END = 0xDA, b"\xff\xd9"
_FORMATS = "JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF", "JPEG2000", "ICO"
"""Pillow knows others, such as EPS, for which it would start a program."""
_MOST_PIXELS = 180_000_000
"""About as many as Pillow decodes by default."""
_CURE = "Download it again or remove it"


def require_whole(content: bytes) -> None:
    """Raise `RecordError` for a file that is cut short, or is no image. Its suffix does not matter."""
    if _looks_whole(content):
        return
    from PIL import UnidentifiedImageError

    try:
        with opened(content) as image:
            image.draft(None, (1, 1))
            if image.width * image.height > _MOST_PIXELS:
                raise ValueError("it is too large to decode")
            image.load()
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise errors of many types.
        if isinstance(error, UnidentifiedImageError) and not content.startswith((_JPEG, _PNG)):
            raise RecordError(f"not an image of a known format: it starts with {content[:16]!r}", _CURE) from None
        raise RecordError("the image is cut short or damaged", _CURE) from None


@contextmanager
def opened(content: bytes) -> Iterator[ImageFile]:
    """Give the image before it is decoded, without Pillow's warnings and its limit on pixels. The caller sets one."""
    from PIL import Image

    if content.startswith(_JPEG):
        content = content.rstrip(b"\0")  # The zeros that fill an unfinished download would be decoded as pixels.
    Image.init()
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        with warnings.catch_warnings(action="ignore"):
            yield Image.open(io.BytesIO(content), formats=[name for name in _FORMATS if name in Image.OPEN])
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def _looks_whole(content: bytes) -> bool:
    if content.startswith(_JPEG):
        return _has_jpeg_end(content)
    if content.startswith(_PNG):
        return content.rfind(_PNG_END) > 0
    if content.startswith(b"RIFF") and content[8:12] == b"WEBP":
        return 12 < int.from_bytes(content[4:8], "little") + 8 <= len(content)
    if content.startswith((b"GIF87a", b"GIF89a")):
        return content.endswith(b"\0;")
    if content.startswith(b"BM"):
        return int.from_bytes(content[2:6], "little") == len(content)
    if content.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return _has_all_strips(content)
    return content[4:8] == b"ftyp" and b"avi" in content[8:64] and _has_all_boxes(content)


def _has_jpeg_end(content: bytes) -> bool:
    """The segments before the scan are skipped, since a thumbnail among them has an end marker of its own."""
    place, last = 2, len(content) - 4
    while place <= last and content[place] == 0xFF:
        if content[place + 1] == _START_OF_SCAN:
            return content.rfind(_JPEG_END, place) > 0
        place += 2 + (content[place + 2] << 8 | content[place + 3])
    return False


def _has_all_boxes(content: bytes) -> bool:
    """An AVIF file is a series of boxes, each of which starts with its length and its name."""
    place, has_pixels = 0, False
    while place + 8 <= len(content) and (size := int.from_bytes(content[place : place + 4])) >= 8:
        has_pixels |= content[place + 4 : place + 8] == b"mdat"
        place += size
    return has_pixels and place == len(content)


def _has_all_strips(content: bytes) -> bool:
    """Goes by a TIFF's tags, since Pillow cannot decode all sound ones, such as a satellite's with 13 bands."""
    from PIL import TiffImagePlugin as tiff

    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        tags: Any = tiff.ImageFileDirectory_v2(content[: 16 if b"+" in content[:4] else 8])
        file = io.BytesIO(content)
        file.seek(tags.next)
        tags.load(file)
        starts = tags.get(tiff.STRIPOFFSETS) or tags[tiff.TILEOFFSETS]
        sizes = tags.get(tiff.STRIPBYTECOUNTS) or tags[tiff.TILEBYTECOUNTS]
        return all(start + size <= len(content) for start, size in zip(starts, sizes, strict=True))
    return False
