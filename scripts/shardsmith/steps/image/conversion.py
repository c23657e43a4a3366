"""Makes one image upright, RGB and small enough, with Pillow."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFile, JpegImagePlugin, UnidentifiedImageError

from shardsmith.sources.image_check import opened
from shardsmith.steps.image._resize import bicubic

FORMATS = {"jpg": "JPEG", "jpeg": "JPEG", "png": "PNG", "webp": "WEBP"}
"""Pillow's names of the formats that are written, by suffix. The first suffix of each is the usual one."""
_LONGEST_SIDES = {"JPEG": 65_500, "WEBP": 16_383, "PNG": 1 << 31}
_LONGEST_DECODED_SIDE = 1_000_000
"""As in libpng. Resizing takes 64 bytes for each column, however few rows there are."""
_ORIENTATION = 0x0112
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_PNG_BIT_DEPTH = 24
"""The place of that byte in the file."""
Size = tuple[int, int]


class Converted(NamedTuple):
    content: bytes
    width: int
    height: int
    new_format: str | None
    """None if the image has kept its bytes."""


class Refused(NamedTuple):
    rule: str
    note: str


@dataclass(frozen=True)
class Conversion:
    short_side: int | None
    long_side: int | None
    format: str | None
    """None keeps each image's format if it is one of `FORMATS`, and makes any other a PNG."""
    quality: int
    max_pixels: int

    def convert(self, content: bytes) -> Converted | Refused:
        try:
            with opened(content) as image:
                if image.width * image.height > self.max_pixels or max(image.size) > _LONGEST_DECODED_SIDE:
                    return Refused("max_pixels", f"{image.width:,} × {image.height:,} pixels")
                return self._converted(image, content)
        except MemoryError:
            raise
        except UnidentifiedImageError:
            return Refused("undecodable", f"it starts with {content[:16]!r}")
        except Exception as error:  # Pillow's decoders raise errors of many types.
            return Refused("undecodable", str(error))

    def _converted(self, file: ImageFile.ImageFile, content: bytes) -> Converted | Refused:
        is_jpeg = isinstance(file, JpegImagePlugin.JpegImageFile)
        old_format = "JPEG" if is_jpeg else str(file.format)
        format = self.format or (old_format if old_format in FORMATS.values() else "PNG")
        if not is_jpeg:
            file.load()  # A PNG may have its EXIF at the end, and Pillow turns a TIFF as it loads it.
        size, turn = self._fitted(file.size), _turn(file)
        if size == file.size and turn is None and format == old_format and _is_plain_rgb(file, content):
            file.draft(None, (1, 1))
            file.load()
            return Converted(content, *size, None)
        if max(size) > _LONGEST_SIDES[format]:
            return Refused("max_pixels", f"{size[0]:,} × {size[1]:,} pixels are too many for {format}")

        # From JPEG to JPEG the colours need not be converted at all.
        drafted = file.draft("YCbCr" if format == "JPEG" and _is_ycbcr(file) else None, size)
        image = file if is_jpeg and file.mode == "YCbCr" else _as_rgb(file)
        image = _resized(image, size, drafted[1][2:] if drafted else image.size)
        image = image if turn is None else image.transpose(turn)
        image.info = {}
        image.save(encoded := io.BytesIO(), format, quality=self.quality)
        return Converted(encoded.getvalue(), *image.size, format)

    def _fitted(self, size: Size) -> Size:
        short, long = sorted(size)
        scale = min(1, (self.short_side or short) / short, (self.long_side or long) / long)
        return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def with_suffix(path: str, format: str) -> str:
    """Return the path with a suffix of this format. One that fits, or none at all, stays."""
    if not (suffix := re.search(r"(?<=\.)\w+\Z", path)) or FORMATS.get(suffix[0].lower()) == format:
        return path
    return path[: suffix.start()] + next(usual for usual, name in FORMATS.items() if name == format)


def _resized(image: Image.Image, size: Size, extent: tuple[float, float]) -> Image.Image:
    if image.size == size:
        return image.copy()
    layout = f"{image.mode}X"  # Pillow holds a pixel in four bytes, so this is a plain copy.
    pixels = bicubic(image.tobytes("raw", layout), image.size, size, extent)
    return Image.frombytes(image.mode, size, pixels, "raw", layout)


def _turn(image: Image.Image) -> Image.Transpose | None:
    if image.format != "TIFF":
        with suppress(Exception):  # Broken EXIF does not spoil the pixels.
            return _TURNS.get(image.getexif().get(_ORIENTATION, 1))
    return None


def _is_plain_rgb(image: Image.Image, content: bytes) -> bool:
    is_deep = image.format == "PNG" and content[_PNG_BIT_DEPTH] > 8
    is_animated = image.format != "MPO" and getattr(image, "is_animated", False)
    return image.mode == "RGB" and not (is_deep or is_animated or "transparency" in image.info)


def _is_ycbcr(image: Image.Image) -> bool:
    """A few JPEGs store red, green and blue, which they say by Adobe's marker or by the names of their components."""
    is_jpeg = isinstance(image, JpegImagePlugin.JpegImageFile)
    components = [component[0] for component in getattr(image, "layer", ())]
    return is_jpeg and components == [1, 2, 3] and image.info.get("adobe_transform") != 0


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255.
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = 65_535 if image.mode != "F" else 1 if values.max() <= 1 else 255
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.mode in ("RGBA", "LA", "PA") or "transparency" in image.info or image.mode == "P":
        image, paper = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        paper.paste(image, mask=image)
        return paper
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")
