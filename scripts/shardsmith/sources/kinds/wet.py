"""Common Crawl's WET: WARC records that each hold the text of a page. `warcio` parses them."""

import io
from collections.abc import Iterator
from contextlib import redirect_stderr
from typing import Any

from shardsmith.core.errors import InputError
from shardsmith.sources import streams
from shardsmith.sources.base import LONGEST_RECORD, Reading
from shardsmith.sources.kind import Kind
from shardsmith.sources.kinds.json import ConvertedToJson
from shardsmith.sources.registry import register
from shardsmith.sources.streams import File
from shardsmith.sources.streams.compression import DamagedError

_HEADERS = {"url": "WARC-Target-URI", "date": "WARC-Date", "language": "WARC-Identified-Content-Language"}
_RAW_PAGES = "response", "resource", "request", "revisit"


@register("wet")
class Wet(ConvertedToJson):
    title = "Common Crawl's WET"
    suffixes = ("wet",)
    first_bytes = rb"WARC/1\.\d\n+(?i:WARC-|Content-)"
    string_fields = "text", *_HEADERS
    may_gain_fields = False

    def claims(self, sample: bytes, named: Kind | None, reading: Reading) -> bool:
        """The suffix alone is not enough, since text that was taken out of such a file often keeps it."""
        return super().claims(sample, None if named is self else named, reading)

    def plain_text(self, file: File, reading: Reading) -> Iterator[bytes]:
        from shardsmith.sources.kinds.json import jsonl

        return jsonl.in_chunks(map(jsonl.as_line, _pages(file)))


def _pages(file: File) -> Iterator[dict[str, str | None]]:
    from warcio.exceptions import ArchiveLoadFailed

    count = 0
    try:
        for kind, headers, content in _records(file):
            if kind == "conversion":
                fields = {name: headers.get_header(header) for name, header in _HEADERS.items()}
                yield {"text": content.decode(errors="surrogateescape"), **fields}
                count += 1
            elif kind in _RAW_PAGES or (kind == "metadata" and not count):
                problem = "is a WARC of raw pages or of their metadata, not of extracted text"
                raise InputError(file.name, problem, "Use the crawl's WET files, or set `kind: warc` for raw pages")
    except (ArchiveLoadFailed, DamagedError) as error:
        why = error if isinstance(error, DamagedError) else "a header is not WARC's"
        raise InputError(
            file.name, f"is damaged or cut short ({why})", "Download it again", f"record {count + 1}"
        ) from None


def _records(file: File) -> Iterator[tuple[str, Any, bytes]]:
    """The library takes a record that is cut short as it is, and only prints a warning for one that is too long."""
    from warcio.archiveiterator import WARCIterator

    records = WARCIterator(streams.AsFile(streams.chunks(file)), no_record_parse=True)
    for record in records:
        if not (record.rec_headers.get_header("Content-Length") or "").isdecimal() or record.length > LONGEST_RECORD:
            raise DamagedError(f"the length is missing, or over {LONGEST_RECORD >> 20} MiB")
        length, content = record.length, record.raw_stream.read()
        with redirect_stderr(io.StringIO()):
            records.read_to_end()
        if len(content) != length or records.err_count:
            raise DamagedError("a record has another length than it says")
        yield record.rec_type, record.rec_headers, content
