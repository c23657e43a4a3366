"""The bytes of archives and of their members by position, on disk or in a store, however they are nested."""

import os
import threading
import weakref
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import count, takewhile
from typing import IO, Any, BinaryIO, cast

from shardsmith.sources.base import Place, Remote, Stamp
from shardsmith.sources.streams.compression import DamagedError, compression_of, decompress
from shardsmith.sources.streams.stores import changed, store_of, unreadable
from shardsmith.storage.seekable import Seekable

Content = Callable[[int, int], bytes]
"""Gives so many bytes from a position, or those that are left."""

STEP = 1 << 20
WINDOW, LARGEST_WINDOW = 8 << 20, 160 << 20
"""How much of a stream is kept behind the latest read: at first, and once a read has gone further back."""
_MOST_RESTARTS = 3
_LEAST_FETCHED, _MOST_FETCHED = 64 << 10, 8 << 20
_LARGEST_CHECKED = 128 << 20
"""A larger member that a zip has not compressed is read in ranges, which its CRC cannot vouch for."""

_thread = threading.local()
_copies: dict[Stamp, str] = {}


def use_copy(archive: Stamp, path: str) -> None:
    """From now on, read a compressed archive from a file that has its `plain` content."""
    _copies[archive] = path


def stored(file: Stamp) -> Content:
    """The bytes of a file or member as they are."""
    return _kept(file, _stored)


def plain(archive: Stamp) -> Content:
    """The bytes of an archive, without any compression of it as a whole."""
    return _kept(archive, _plain)


def is_on_disk(content: Content) -> bool:
    """Return whether it costs nothing to read in any order."""
    return isinstance(content, _OnDisk)


def compression(archive: Stamp) -> str | None:
    return compression_of(stored(archive)(0, 16))


def chunks(member: Stamp, start: int, stop: int) -> Generator[bytes, None, None]:
    content = stored(member)
    while start < stop:
        if not (chunk := content(start, min(STEP, stop - start))):
            raise changed(member[0])
        start += len(chunk)
        yield chunk


def plain_chunks(archive: Stamp) -> Iterator[bytes]:
    content = plain(archive)
    return takewhile(bool, (content(start, STEP) for start in count(0, STEP)))


class File(Seekable):
    """A content for a library to read. The size matters only to one that seeks from the end."""

    def __init__(self, content: Content, size: int = 0, most: int | None = None) -> None:
        super().__init__(size)
        self._content, self._most = content, most

    def read(self, size: int = -1) -> bytes:
        if self._most and size > self._most:
            raise DamagedError(f"a header claims {size:,} bytes")
        data = self._content(self._position, max(0, self._size - self._position) if size < 0 else size)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        memoryview(buffer).cast("B")[: len(data)] = data
        return len(data)


def _kept(file: Stamp, opener: Callable[[Stamp], Content]) -> Content:
    """A thread keeps open the latest file and the archives around it, so that the next member is read on from there."""
    kept: dict[tuple[Stamp, object], Content] = vars(_thread).setdefault("kept", {})
    if (file, opener) not in kept:
        for key in [key for key in kept if not f"{file[0]}/".startswith(f"{key[0][0]}/")]:
            del kept[key]
        kept[file, opener] = opener(file)
    return kept[file, opener]


def _stored(file: Stamp) -> Content:
    path, size, version = file
    if not (place := Place.of(version)):
        return _Fetched(Remote(path, size, version)) if isinstance(version, str) else _OnDisk(path)
    archive, offset = plain(place.archive(path)), place.offset
    if place.zipped:
        header = archive(offset, 30)
        offset += 30 + int.from_bytes(header[26:28], "little") + int.from_bytes(header[28:30], "little")
        if place.zipped[0] or size <= _LARGEST_CHECKED:
            return _Stream(partial(_unzipped, archive, offset, file, place.zipped))
    return lambda start, wanted: archive(offset + start, max(0, min(wanted, size - start)))


def _plain(archive: Stamp) -> Content:
    if archive in _copies:
        return _OnDisk(_copies[archive])
    content = stored(archive)
    kind = compression_of(content(0, 16))
    return _Stream(partial(_decompressed, content, archive[0], kind)) if kind else content


def _decompressed(content: Content, path: str, kind: str) -> Iterator[bytes]:
    try:
        yield from decompress(kind, cast(BinaryIO, File(content)), STEP)
    except DamagedError as error:
        raise error.of_file(path, kind) from error


def _unzipped(archive: Content, offset: int, member: Stamp, zipped: list[int]) -> Iterator[bytes]:
    """`ZipFile.open` would have each job read the zip's whole directory first."""
    import lzma
    import zipfile
    import zlib

    info, raw = zipfile.ZipInfo(member[0]), File(archive)
    info.file_size, (info.compress_type, info.compress_size, info.CRC) = member[1], zipped
    raw.seek(offset)
    try:
        yield from iter(partial(zipfile.ZipExtFile(cast(IO[bytes], raw), "r", info).read, STEP), b"")
    except (zipfile.BadZipFile, EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise DamagedError(str(error).partition(" for file")[0]).of_file(member[0], "zip") from error


class _OnDisk:
    def __init__(self, path: str) -> None:
        try:
            self._path, self._descriptor = path, os.open(path, os.O_RDONLY)
        except OSError as error:
            raise unreadable(path, error) from error
        weakref.finalize(self, os.close, self._descriptor)

    def __call__(self, start: int, size: int) -> bytes:
        try:
            return os.pread(self._descriptor, size, start)
        except OSError as error:
            raise unreadable(self._path, error) from error


class _Fetched:
    """Requests grow while reads follow each other closely, and are small again after a jump."""

    def __init__(self, file: Remote) -> None:
        self._file, self._start, self._held, self._ahead = file, 0, b"", _LEAST_FETCHED

    def __call__(self, start: int, size: int) -> bytes:
        stop, end = min(start + size, self._file.size), self._start + len(self._held)
        if start < stop and not self._start <= start < stop <= end:
            is_next = bool(self._held) and self._start <= start <= end + _MOST_FETCHED // 8
            self._ahead = min(4 * self._ahead, _MOST_FETCHED) if is_next else _LEAST_FETCHED
            wanted = start, min(max(stop, start + self._ahead), self._file.size)
            self._start, self._held = start, b"".join(store_of(self._file).chunks(self._file, *wanted))
        return self._held[start - self._start : stop - self._start] if start < stop else b""


class _Stream:
    """Goes back by starting again. If that is needed often, it keeps all bytes in a temporary file without a name."""

    def __init__(self, chunks: Callable[[], Iterator[bytes]]) -> None:
        self._chunks, self._window, self._restarts = chunks, WINDOW, 0
        self._spool: IO[bytes] | None = None
        self._restart()

    def _restart(self) -> None:
        self._rest, self._held, self._end = self._chunks(), bytearray(), 0

    def __call__(self, start: int, size: int) -> bytes:
        if not self._spool and start < self._end - len(self._held):
            self._restarts += 1
            if self._restarts > _MOST_RESTARTS:
                import tempfile

                self._spool = tempfile.TemporaryFile()  # noqa: SIM115, because it lives as long as the stream
                weakref.finalize(self, self._spool.close)
            elif self._end - start < LARGEST_WINDOW:
                self._window = LARGEST_WINDOW
            self._restart()
        try:
            self._advance(start, start + size)
        except BaseException:
            self._spool = None
            self._restart()  # A generator that has raised would pass for one that has ended.
            raise
        if self._spool:
            return os.pread(self._spool.fileno(), size, start)
        first = start - (self._end - len(self._held))
        with memoryview(self._held) as view:
            return bytes(view[first : first + size])

    def _advance(self, start: int, stop: int) -> None:
        while self._end < stop and (chunk := next(self._rest, None)) is not None:
            if self._spool:
                self._spool.write(chunk)
                self._spool.flush()
            else:
                del self._held[: max(0, min(start, self._end) - self._window - (self._end - len(self._held)))]
                self._held += chunk
            self._end += len(chunk)
