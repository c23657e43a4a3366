"""Image files. Their bytes are not decoded."""

from shardsmith.sources.kinds.media import MediaKind
from shardsmith.sources.registry import register


@register("image")
class Image(MediaKind):
    title = "images"
    noun = "an image"
    suffixes = "jpg", "jpeg", "png", "gif", "bmp", "webp", "tif", "tiff", "avif", "ppm", "pgm"
