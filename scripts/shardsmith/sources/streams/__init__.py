"""Reads a file as chunks of UTF-8, whatever its compression and encoding."""

import io
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from shardsmith.core.errors import InputError
from shardsmith.sources.base import LONGEST_RECORD, TEXT_BLOCK, Reading, Remote, Span, is_member, outermost, stamped
from shardsmith.sources.faults import TooLongError
from shardsmith.sources.streams import charsets
from shardsmith.sources.streams.compression import (
    DamagedError,
    compression_of,
    declared_size,
    decompress,
    require_within_limit,
)
from shardsmith.sources.streams.stores import unreadable

CHUNK = TEXT_BLOCK
SMALL = 256 << 10
"""A file of at most this size is read in one go."""
HEAD = 4 << 10
_FRAME_HEADER = 18
USUAL_RATIO = 4
"""How much larger text is taken to be than its archive, where the archive does not say."""


class File(NamedTuple):
    """A span, with the compression, encoding and line ends that the start of its file shows."""

    span: Span
    name: str
    """The name to use in messages."""
    size: int
    compression: str | None
    encoding: str
    begin: int
    """Where the text begins: after the byte order mark."""
    head: bytes
    """The first bytes, decompressed."""
    whole: bool
    """Whether `head` is all of the file, and the span is too."""
    ends_lines_with_cr: bool
    """Whether lines end with CR, as on classic Mac OS. In other files a lone CR is text."""
    place: int = 0
    """What to add to a line of the span to get its place in the part."""

    def content(self) -> bytes:
        """Return the text of `head`, as UTF-8."""
        text = charsets.as_utf8(self.head[self.begin :], self.encoding)
        return b"".join(with_any_line_end([text])) if self.ends_lines_with_cr else text


def peek(span: Span, reading: Reading, place: int = 0) -> File:
    name = str(span.origin or span.path)
    if isinstance(span.path, Remote):
        from shardsmith.sources.streams.fetching import with_start

        remote = with_start(span.path, SMALL)
        span, size = span._replace(path=remote), remote.size
        head = remote.start if size <= SMALL else remote.start[:HEAD]
    else:
        try:
            with open(span.path, "rb", buffering=0) as raw:
                size = os.fstat(raw.fileno()).st_size
                head = raw.readall() if size <= SMALL else raw.read(HEAD)
        except OSError as error:
            raise unreadable(name, error) from error
    complete = size <= SMALL
    compression = None if span.origin else compression_of(head)
    if compression:
        head, complete = _unpacked_head(span.path, compression, SMALL if complete else HEAD)
    encoding, begin = charsets.encoding_of(head, None if span.origin else reading.encoding)
    whole = complete and span.start == 0 and span.stop in (None, size)
    opening = charsets.as_utf8(head[begin:HEAD], encoding) if b"\r" in head[:HEAD] and not span.origin else b""
    with_cr = b"\n" not in opening and b"\r" in (opening if len(head) < HEAD else opening[:-4])
    return File(span, name, size, compression, encoding, begin, head, whole, with_cr, place)


def opened(path: str, runs: Iterable[tuple[int, int]] = (), sparing: bool = False) -> BinaryIO:
    """Open a local or remote file. `runs` and `sparing` save requests for a remote file: see its `Reader`."""
    if not isinstance(path, Remote):
        return open(path, "rb")
    from shardsmith.sources.streams.fetching import Reader

    return cast(BinaryIO, Reader(path, runs, sparing))


def is_seekable(file: File) -> bool:
    return not file.compression and not file.ends_lines_with_cr and charsets.is_seekable(file.encoding)


def unpacked_size(path: str, size: int) -> int | None:
    """Return the uncompressed size that an archive declares, or None if it is missing or implausible."""
    try:
        with opened(path) as raw:
            compression = compression_of(head := raw.read(_FRAME_HEADER))
            declared = declared_size(compression, head, raw) if compression else 0
    except OSError as error:
        raise unreadable(str(path), error) from error
    may_have_wrapped = compression == "gzip" and size >= 1 << 29
    return None if declared < (size * USUAL_RATIO if may_have_wrapped else size) else declared


def chunks(file: File, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """Yield the text between two positions of a seekable file, or all the text of any file."""
    text = charsets.to_utf8(decompressed(file, max(start, file.begin), stop), file.encoding)
    return with_any_line_end(text) if file.ends_lines_with_cr else text


def decompressed(file: File, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """Yield the file's bytes without decoding them. Only a file that is not compressed can have a `stop`."""
    if file.compression:
        return _skip_bytes(_unpacked(file.span.path, file.compression, CHUNK, file.size), start)
    return plain_chunks(file, start, file.size if stop is None else stop)


def with_any_line_end(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Replace CRLF and CR with LF. Unlike `io.IncrementalNewlineDecoder`, this needs no decoding or copy of UTF-8."""
    after_cr = False
    for chunk in filter(None, chunks):
        text = chunk.removeprefix(b"\n") if after_cr else chunk
        after_cr = chunk.endswith(b"\r")
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def plain_chunks(file: File, start: int, stop: int) -> Iterator[bytes]:
    if file.whole:
        yield file.head[start:stop]
        return
    try:
        with opened(file.span.path, [(start, stop)]) as raw:
            raw.seek(start)
            while start < stop:
                if not (chunk := raw.read(min(CHUNK, stop - start))):
                    raise InputError(file.name, "became shorter while it was read", "Run again once it is complete")
                start += len(chunk)
                yield chunk
    except OSError as error:
        raise unreadable(file.name, error) from error


class AsFile(io.RawIOBase):
    """Chunks, for a library that reads a file. A read may come back short before the end."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._held = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        held = self._held or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(held))
        buffer[:count], self._held = held[:count], held[count:]
        return count


def whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup chunks so that each, except perhaps the last, ends with a line end."""
    return map(b"".join, line_pieces(chunks))


def line_pieces(chunks: Iterable[bytes]) -> Iterator[list[bytes | memoryview]]:
    """The same groups, each in pieces of whole lines. Only the line that spans two chunks is copied."""
    held: list[bytes] = []
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1:
            first = chunk.find(b"\n") + 1
            line, held = b"".join([*held, chunk[:first]]), [chunk[end:]]
            yield [line, memoryview(chunk)[first:end]]
        else:
            held.append(chunk)
            if sum(map(len, held)) > LONGEST_RECORD:
                raise TooLongError
    if rest := b"".join(held):
        yield [rest]


def lines_before(file: File, position: int) -> int:
    return sum(chunk.count(b"\n") for chunk in plain_chunks(file, 0, position)) if position > file.begin else 0


def write(chunks: Iterable[bytes], target: Path) -> None:
    """Write chunks to `target` in a thread, so that the next one is decompressed meanwhile."""
    from concurrent.futures import ThreadPoolExecutor

    with target.open("wb") as out, ThreadPoolExecutor(1) as writer:
        writing = writer.submit(out.write, b"")
        for chunk in chunks:
            writing.result()
            writing = writer.submit(out.write, chunk)
        writing.result()


def _unpacked(path: str, compression: str, size: int, stop: int = 0) -> Generator[bytes, None, None]:
    """Yield decompressed chunks. The first `stop` bytes of a remote archive may be fetched ahead."""
    try:
        with opened(path, [(0, stop)], sparing=not stop) as raw:
            total = 0
            for chunk in decompress(compression, raw, size):
                if isinstance(path, Remote) and is_member(path.version):
                    require_within_limit(path, outermost(stamped(path))[1], total := total + len(chunk))
                yield chunk
    except DamagedError as error:
        raise error.of_file(path, compression) from error
    except OSError as error:
        raise unreadable(path, error) from error


def _unpacked_head(path: str, compression: str, size: int) -> tuple[bytes, bool]:
    """Decompress more than `size` bytes if there are that many. Return them, and whether they are the whole file."""
    head = b""
    with closing(_unpacked(path, compression, size + 1)) as stream:
        for chunk in stream:
            head += chunk
            if len(head) > size:
                return head, False
    return head, True


def _skip_bytes(chunks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[count:]
        count = max(0, count - len(chunk))
