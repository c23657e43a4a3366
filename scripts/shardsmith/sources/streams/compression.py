"""Decompresses a file in chunks of bounded size. Every member is read, and an archive cut short is an error."""

import os
import re
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any, BinaryIO, cast

from shardsmith.core.errors import InputError

SUFFIXES = "gz", "gzip", "zst", "zstd", "bz2", "xz", "lz4"
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)|(?P<lz4>\x04\x22\x4d\x18)"
)
_READ_SIZE = 256 << 10
FREE_EXPANSION, MOST_EXPANSION = 1 << 30, 200


class DamagedError(Exception):
    """The archive is corrupt or cut short."""

    def of_file(self, path: str, kind: str) -> InputError:
        problem = f"the {kind} archive is damaged or cut short ({self})"
        return InputError(str(path), problem, "Download or compress it again")


def require_within_limit(path: str, size: int, unpacked: int) -> None:
    """For a tar or zip with all that it holds, and for a compressed file within one."""
    if unpacked > max(FREE_EXPANSION, MOST_EXPANSION * size):
        problem = f"unpacks to over {FREE_EXPANSION >> 30} GiB and over {MOST_EXPANSION} times its size"
        raise InputError(str(path), problem, "If you trust it, extract it and name the folder in `input`")


def compression_of(head: bytes) -> str | None:
    match = _MAGIC.match(head)
    return match.lastgroup if match else None


def decompress(compression: str, raw: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield the decompressed content in chunks of at most `size` bytes."""
    return {"gzip": _gzip, "zstd": _zstd, "bz2": _bz2, "xz": _xz, "lz4": _lz4}[compression](raw, size)


def declared_size(compression: str, head: bytes, raw: BinaryIO) -> int:
    """Return the size that the last gzip member (modulo 4 GiB) or the first zstd frame declares, or else 0."""
    if compression == "gzip":
        raw.seek(max(0, raw.seek(0, os.SEEK_END) - 4))
        return int.from_bytes(raw.read(4), "little")
    if compression == "zstd":
        import zstandard

        try:
            return max(0, zstandard.frame_content_size(head))
        except zstandard.ZstdError:
            return 0
    return 0


def _gzip(raw: BinaryIO, size: int) -> Iterator[bytes]:
    from isal import igzip, isal_zlib

    failures: Any = (EOFError, igzip.BadGzipFile, isal_zlib.error)
    try:
        with igzip.IGzipFile(fileobj=raw, mode="rb") as reader:
            yield from iter(partial(reader.read, size), b"")
    except failures as error:
        raise DamagedError(error) from error


def _zstd(raw: BinaryIO, size: int) -> Iterator[bytes]:
    import zstandard

    decompressor, source = zstandard.ZstdDecompressor(max_window_size=1 << 31), cast(BinaryIO, _TruncationCheck(raw))
    try:
        with decompressor.stream_reader(source, read_size=_READ_SIZE, read_across_frames=True, closefd=False) as reader:
            yield from iter(partial(reader.read, size), b"")
    except zstandard.ZstdError as error:
        raise DamagedError(error) from error


class _TruncationCheck:
    """Wraps a zstd file, and raises if it ends within a frame. It follows the headers (RFC 8878) as the bytes pass.

    `zstandard`'s stream reader takes a truncated file for a whole one, its `decompressobj` has no limit on output,
    and Arrow's reader refuses the large windows of `zstd --long`.
    """

    def __init__(self, raw: BinaryIO) -> None:
        self._raw, self._fields = raw, _zstd_fields()
        self._ahead, self._width, self._is_first = next(self._fields)
        self._held = b""

    def read(self, size: int) -> bytes:
        data = self._raw.read(size)
        if not data and (self._ahead or self._held or not self._is_first):
            raise DamagedError("it ends within a frame")
        text, position = self._held + data, self._ahead
        while (end := position + self._width) <= len(text):
            gap, self._width, self._is_first = self._fields.send(int.from_bytes(text[position:end], "little"))
            position = end + gap
        self._held, self._ahead = text[position:], max(0, position - len(text))
        return data


def _zstd_fields() -> Generator[tuple[int, int, bool], int, None]:
    """Yield the distance to the next header field, its width, and whether it starts a frame. Send back its value."""
    gap = 0
    while True:
        magic = yield gap, 4, True
        if magic >> 4 == 0x184D2A5:  # a skippable frame
            gap = yield 0, 4, False
            continue
        flags = yield 0, 1, False
        single_segment = flags >> 5 & 1
        gap, block = 1 - single_segment + (0, 1, 2, 4)[flags & 3] + (single_segment, 2, 4, 8)[flags >> 6], 0
        while not block & 1:
            block = yield gap, 3, False
            is_run = block >> 1 & 3 == 1
            gap = 1 if is_run else block >> 3
        gap += 4 if flags & 4 else 0  # the checksum


def _bz2(raw: BinaryIO, size: int) -> Iterator[bytes]:
    import bz2

    return _members(raw, size, bz2.BZ2Decompressor, OSError)


def _xz(raw: BinaryIO, size: int) -> Iterator[bytes]:
    import lzma

    return _members(raw, size, lzma.LZMADecompressor, lzma.LZMAError)


def _lz4(raw: BinaryIO, size: int) -> Iterator[bytes]:
    import pyarrow as pa

    try:
        yield from iter(partial(pa.CompressedInputStream(pa.PythonFile(raw, "r"), "lz4").read, size), b"")
    except OSError as error:
        if error.errno:
            raise
        raise DamagedError(error) from error


def _members(raw: BinaryIO, size: int, create: Callable[[], Any], failure: type[Exception]) -> Iterator[bytes]:
    """Decompress every member. `BZ2File` and `LZMAFile` would take a damaged later member for the end of the file."""
    data = b""
    while data := data or raw.read(_READ_SIZE):
        if not (data := data.lstrip(b"\0")):  # padding between members
            continue
        member = create()
        while not member.eof:
            if member.needs_input and not (data := data or raw.read(_READ_SIZE)):
                raise DamagedError("it ends within a stream")
            try:
                chunk, data = member.decompress(data, size), b""
            except failure as error:
                raise DamagedError(error) from error
            if chunk:
                yield chunk
        data = member.unused_data
