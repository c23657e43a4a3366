"""Finds where a WARC record starts, from any byte of the file, so that jobs can share a file without a pass over it.

A crawled file may itself be a WARC. So a place counts only if an unbroken chain of records follows it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import BinaryIO, cast

from shardsmith.sources import streams
from shardsmith.sources.streams import File, contents
from shardsmith.sources.streams.stores import unreadable

_GZIP, _WARC = b"\x1f\x8b\x08", b"WARC/"
_HEADER = re.compile(rb"WARC/[01]\.\d+\r\n(?:[^\r\n]+\r\n)*?Content-Length: *(\d{1,18})\r\n(?:[^\r\n]+\r\n)*\r\n", re.I)
_STEP, _BLOCK = 1 << 16, 1 << 20
_COMPRESSED_CHAIN = 1 << 17
"""Deflate copies at most 64 KiB unchanged, so the members of a file within a record cannot form so long a chain."""
_PLAIN_CHAIN = 4 << 20
_LARGEST_FIRST_MEMBER = 1 << 20


def has_small_members(file: File) -> bool:
    """Return whether the first gzip member ends early, unlike that of a file which was compressed as a whole."""
    try:
        with streams.opened(file.span.path, sparing=True) as raw:
            return _member_end(raw, 0, min(_LARGEST_FIRST_MEMBER, file.size - 1)) is not None
    except OSError as error:
        raise unreadable(file.name, error) from error


def bounds(file: File) -> tuple[int, int]:
    """Return the range of the records that start within the file's span. The ranges of all spans cover the file."""
    start, stop = file.span.start, file.size if file.span.stop is None else file.span.stop
    try:
        start = start and _next_start(file, start, stop)
        return start, stop if start == stop else _next_start(file, stop, file.size)
    except OSError as error:
        raise unreadable(file.name, error) from error


def _next_start(file: File, start: int, stop: int) -> int:
    """Return the first place in the range at which a record starts, or else `stop`."""
    if start >= stop:
        return stop
    with streams.opened(file.span.path) as opened:
        raw = cast(BinaryIO, contents.File(_in_blocks(opened)))
        places = _places(raw, _GZIP if file.compression else _WARC, start, stop)
        return next((place for place in places if _starts_chain(file, raw, place)), stop)


def _in_blocks(raw: BinaryIO) -> contents.Content:
    """Return the bytes by position. The latest blocks are kept, since each seek in a remote file is a request."""

    @lru_cache(8)
    def block(number: int) -> bytes:
        raw.seek(number * _BLOCK)
        return raw.read(_BLOCK)

    def content(start: int, size: int) -> bytes:
        numbers = range(start // _BLOCK, (start + size) // _BLOCK + 1)
        return b"".join(block(n)[max(0, start - n * _BLOCK) : start + size - n * _BLOCK] for n in numbers)

    return content


def _places(raw: BinaryIO, mark: bytes, start: int, stop: int) -> Iterator[int]:
    for position in range(start, stop, _STEP):
        raw.seek(position)
        window = raw.read(min(_STEP, stop - position) + len(mark) - 1)
        yield from (position + found.start() for found in re.finditer(mark, window))


def _starts_chain(file: File, raw: BinaryIO, start: int) -> bool:
    end_of, length = (_member_end, _COMPRESSED_CHAIN) if file.compression else (_record_end, _PLAIN_CHAIN)
    position: int | None = start
    while position is not None and position < min(start + length, file.size):
        position = end_of(raw, position, file.size)
    return position is not None


def _member_end(raw: BinaryIO, start: int, stop: int) -> int | None:
    """Return the end of the gzip member at `start`, if it is sound, starts with a record and ends by `stop`."""
    from isal import igzip_lib

    member, head = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP), b""
    raw.seek(position := start)
    try:
        while not member.eof and _WARC.startswith(head):
            data = raw.read(min(_STEP, stop - position)) if member.needs_input else b""
            if member.needs_input and not data:
                return None
            position += len(data)
            head += member.decompress(data, _STEP)[: len(_WARC) - len(head)]
    except igzip_lib.IsalError:  # type: ignore[misc]
        return None
    return position - len(member.unused_data) if head == _WARC else None


def _record_end(raw: BinaryIO, start: int, stop: int) -> int | None:
    """Return the end of the uncompressed record at `start`, if it is as long as it says."""
    raw.seek(start)
    if not (header := _HEADER.match(raw.read(_STEP // 4))) or (end := start + header.end() + int(header[1]) + 4) > stop:
        return None
    raw.seek(end - 4)
    return end if raw.read(4) == b"\r\n\r\n" else None
