"""Makes thumbnails for the report. Pillow encodes each anew, so that no user's own bytes reach the page."""

import base64
import io
import warnings
from typing import NamedTuple

from PIL import Image, ImageOps

SIDE = 240
_FORMATS = ["JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF"]


class Thumbnail(NamedTuple):
    url: str
    original: str
    """The format and size of the original image."""


def described(content: bytes) -> str | None:
    """Return the format and size that the header gives, or None if it is damaged."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _described(_opened(content))
    except Image.DecompressionBombError:
        return "a very large image"
    except Exception:  # Pillow raises errors of many kinds.
        return None


def _opened(content: bytes) -> Image.Image:
    Image.init()
    return Image.open(io.BytesIO(content), formats=[name for name in _FORMATS if name in Image.OPEN])


def _described(image: Image.Image) -> str:
    return f"{image.format}, {image.width} × {image.height}"


def thumbnail(content: bytes) -> Thumbnail | None:
    """Return a JPEG as a data URL, or None if the image is damaged or too large to decode quickly."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = _opened(content)
            original = _described(image)
            image.draft("RGB", (SIDE, SIDE))
            if image.width * image.height > 30_000_000:
                return None
            small = ImageOps.exif_transpose(image).convert("RGBA")
            small.thumbnail((SIDE, SIDE))
    except Exception:  # Pillow's decoders raise errors of many kinds, and none of them is a reason to fail a run
        return None
    flat, file = Image.new("RGB", small.size, "white"), io.BytesIO()
    flat.paste(small, mask=small)
    flat.save(file, "JPEG", quality=80)
    return Thumbnail(f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}", original)
