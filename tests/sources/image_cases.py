"""Small pictures for the tests of images."""

import io

import numpy as np
from PIL import Image


def photograph(size=(120, 80), seed=0):
    """Smooth, but with enough detail that most of its file is pixels."""
    coarse = np.random.default_rng(seed).integers(0, 256, (size[1] // 8 + 1, size[0] // 8 + 1, 3), np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def encoded(image, format="JPEG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def decoded(content):
    return Image.open(io.BytesIO(content))
