"""Raw web pages: the responses in a crawl's WARC files, and files of HTML."""

import re
from collections.abc import Iterator

from shardsmith.sources import streams
from shardsmith.sources.base import PATH, Reading
from shardsmith.sources.kind import Kind, Ranges, Reader
from shardsmith.sources.kinds.web.boundaries import has_small_members
from shardsmith.sources.ranges import byte_ranges
from shardsmith.sources.registry import register
from shardsmith.sources.streams import File

_RECORD_TYPE = re.compile(rb"\nWARC-Type:[ \t]*(?!warcinfo)(\w+)\r?\n", re.IGNORECASE)


@register("warc")
class Warc(Kind):
    """WET has the same first bytes, so the type of the first record after `warcinfo` tells the two apart."""

    title = "WARC"
    suffixes = ("warc",)
    first_bytes = rb"WARC/[01]\.\d+\r?\n"
    unit = "record"
    is_binary = True
    is_quick_to_parse = True
    seeks_when_compressed = True
    first_step = "extract"
    always_read = "text", "url", "date"

    @property
    def reader(self) -> Reader:
        import shardsmith.sources.kinds.web.warc as reader

        return reader

    def starts(self, head: bytes) -> bool:
        return self._first_type(head) in (b"request", b"response", b"resource", b"revisit")

    def disowns(self, head: bytes) -> bool:
        return self._first_type(head) == b"conversion"

    def _first_type(self, head: bytes) -> bytes | None:
        found = _RECORD_TYPE.search(head) if super().starts(head) else None
        return found[1].lower() if found else None

    def cut(self, file: File, reading: Reading) -> Ranges | None:
        """Crawlers compress each record by itself, so the ranges of their files are those of the compressed bytes."""
        if not file.compression:
            return byte_ranges(file.size, reading.shard_size)
        if file.compression == "gzip" and has_small_members(file):
            return byte_ranges(file.size, max(1, reading.shard_size // streams.USUAL_RATIO))
        return None

    def plain_text(self, file: File, reading: Reading) -> Iterator[bytes]:
        return streams.decompressed(file)


@register("html")
class Html(Kind):
    """A file is one page. The kind has no suffix, so that HTML stays plain text unless the config names the kind."""

    title = "HTML"
    unit = ""
    is_binary = True
    implicit_fields = (PATH,)

    @property
    def reader(self) -> Reader:
        import shardsmith.sources.kinds.web.html as reader

        return reader

    def cut(self, file: File, reading: Reading) -> Ranges:
        return [(0, file.size)]
