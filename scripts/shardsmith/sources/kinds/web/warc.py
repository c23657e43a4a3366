"""Reads the HTML responses of a WARC with FastWARC, and counts its other records."""

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

import pyarrow as pa

from shardsmith.core.errors import InputError
from shardsmith.sources import registry, streams, tables
from shardsmith.sources.base import Reading, Tally
from shardsmith.sources.kinds.web import bodies, boundaries, pages
from shardsmith.sources.streams import File
from shardsmith.sources.streams.compression import DamagedError, decompress

_FIELDS = pages.schema_of(["text", "url", "date"])
_HTML_TYPES = "text/html", "application/xhtml+xml"
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)", re.IGNORECASE)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_LONGEST_HEADER = 1 << 20


def schema(file: File, reading: Reading) -> pa.Schema:
    pages.require_libraries(file)
    return tables.selected_schema(_FIELDS, file.name, reading)


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    pages.require_libraries(files[0])
    if reading.kind != "warc":  # The run then has no step that takes the text out of the HTML.
        cure = "Make such files a source of their own, with `kind: warc`"
        raise InputError(files[0].name, "is a WARC of raw pages, and its source was taken for text", cure)
    found = (page for file in files if file.size for page in _pages(file, tally))
    return pages.blocks_of(found, _FIELDS, files[0].name, reading, tally, schema)


def _pages(file: File, tally: Tally) -> Iterator[pages.Page]:
    from fastwarc.warc import ArchiveIterator

    start, stop = boundaries.bounds(file)
    if not start:
        _require_warc(file)
    content, number = _Content(file, start, stop), 1
    try:
        for record in ArchiveIterator(
            cast(BinaryIO, content), parse_http=False, stream_detect=False, max_header_len=_LONGEST_HEADER
        ):
            found = _html(record)
            if isinstance(found, str):
                tally.other[f"warc_{found}"] += 1
            elif found is None:
                pages.drop_too_large(file.place + number, tally)
            else:
                url, date = _header(record, "WARC-Target-URI"), _header(record, "WARC-Date")
                yield pages.Page(file.place + number, (found, url, date))
            number += 1
            tally.lines += 1
        content.require_end()
    except (OSError, ValueError, DamagedError) as error:
        if isinstance(content.error, InputError):
            raise content.error from None
        place = f"record {number}" + f" after byte {start:,}" * bool(start)
        problem = f"is damaged or cut short ({content.error or error})"
        raise InputError(file.name, problem, "Download it again", place) from None


def _require_warc(file: File) -> None:
    cure = "Leave it out of the source, with a glob such as crawl/**/*.warc.gz"
    if not file.head.startswith(b"WARC/"):
        raise InputError(file.name, "is not a WARC", f"{cure}; or download it again")
    if registry.named("warc").disowns(file.head):
        raise InputError(file.name, "is WET, whose text is extracted already, in a source of raw pages", cure)


def _header(record: Any, name: str) -> bytes | None:
    """Some versions of wget put the URL between angle brackets."""
    value: str | None = record.headers.get(name)
    return None if value is None else (value[1:-1] if value[:1] + value[-1:] == "<>" else value).encode()


def _html(record: Any) -> bytes | str | None:
    """Return the record's page as UTF-8, or a word for why it has none, or None if the page is too large."""
    if not (record.headers.get("Content-Length") or "").isdecimal():
        raise DamagedError("a record has no length")
    kind, length = str(record.record_type), record.content_length
    block = record.reader.read(min(length, pages.LARGEST_PAGE + _LONGEST_HEADER)) if kind == "response" else b""
    if len(block) + record.reader.consume() != length:
        raise DamagedError("a record is shorter than it says")
    if kind != "response":
        return kind
    if not (response := bodies.response_of(block)):
        return "not_html"
    if response.status != 200:
        return "not_status_200"
    declared = response.headers.get("Content-Type") or ""
    media_type = (record.headers.get("WARC-Identified-Payload-Type") or declared).strip().lower()
    if media_type and not media_type.startswith(_HTML_TYPES):
        return "not_html"
    if (body := bodies.decoded(response, pages.LARGEST_PAGE + 1)) is None:
        return "undecodable"
    if not (media_type or _HTML_START.match(body)):
        return "not_html"
    if len(body) > pages.LARGEST_PAGE or len(block) < length:
        return None
    charset = _CHARSET.search(declared)
    return pages.as_utf8(body, charset[1] if charset else None)


class _Content:
    """The decompressed bytes of a range, as a file. It keeps its error, which the library would report as its own."""

    def __init__(self, file: File, start: int, stop: int) -> None:
        chunks = streams.decompressed(file, start, stop) if stop - start == file.size else _range(file, start, stop)
        self._chunks, self._held, self._position, self._tail = filter(None, chunks), io.BytesIO(), 0, b""
        self.error: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            if not (data := self._held.read(size)):
                self._held = io.BytesIO(next(self._chunks, b""))
                data = self._held.read(size)
        except (InputError, DamagedError) as error:
            self.error = error
            raise OSError from None
        self._position += len(data)
        self._tail = (self._tail + data[-4:])[-4:]
        return data

    def tell(self) -> int:
        return self._position

    def require_end(self) -> None:
        if self.error or (self._position and not self._tail.endswith((b"\r\n", b"\n\n"))):
            raise DamagedError("it ends within a record")


def _range(file: File, start: int, stop: int) -> Iterator[bytes]:
    chunks = streams.plain_chunks(file, start, stop)
    if not file.compression:
        return chunks
    return decompress(file.compression, cast(BinaryIO, io.BufferedReader(streams.AsFile(chunks))), streams.SMALL)
