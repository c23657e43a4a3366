"""Image files. Their bytes are checked, and stored as they are."""

from collections.abc import Sequence

from shardsmith.sources.image_check import require_whole
from shardsmith.sources.kinds.media import MediaKind
from shardsmith.sources.registry import register


@register("image")
class Image(MediaKind):
    title = "images"
    noun = "an image"
    suffixes = "jpg", "jpeg", "png", "gif", "bmp", "webp", "tif", "tiff", "avif", "ppm", "pgm"

    def examine(self, content: bytes) -> Sequence[object]:
        require_whole(content)
        return ()
