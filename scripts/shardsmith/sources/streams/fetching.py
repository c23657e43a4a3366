"""The bytes of remote files, by as few requests as the way of reading allows."""

from bisect import bisect_right
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

from shardsmith.core.errors import InputError
from shardsmith.core.urls import is_web
from shardsmith.sources.base import UNASKED, Remote, Span, is_member, stamped
from shardsmith.sources.streams import contents
from shardsmith.sources.streams.stores import store_of
from shardsmith.sources.streams.streamed import Streamed
from shardsmith.storage.seekable import Seekable

START = 32 << 10
"""What is fetched of a large file to tell its kind."""
WHOLE = 4 << 20
"""A file of a bundle is fetched ahead, in one request, up to this size."""
PAGE = 256 << 10
_THREADS, _FILES_AHEAD, _BYTES_AHEAD = 8, 64, 32 << 20
_OPEN_REQUESTS = 8
_Chunks = Generator[bytes | memoryview, None, None]


def _chunks(file: Remote, start: int, stop: int) -> _Chunks:
    if isinstance(file, Streamed):
        return file.chunks(start, stop)
    if is_member(file.version):
        return contents.chunks(stamped(file), start, stop)
    chunks: _Chunks = store_of(file).chunks(file, start, stop)
    return chunks


def fetched(file: Remote, start: int, stop: int) -> bytes:
    return b"".join(_chunks(file, start, stop))


def asked(file: Remote, wanted: int = START) -> Remote:
    """Return a file of a list with its real size and version. A web server sends `wanted` bytes along."""
    if file.version != UNASKED:
        return file
    url = str(file)
    found: Remote | None = store_of(url).stat(url, wanted) if is_web(url) else store_of(url).stat(url)
    if found is None:
        raise InputError(url, "is in the list, but the store has no such file", "Correct the list or its `base`")
    return found


def with_start(file: Remote, whole: int) -> Remote:
    """With its first bytes at hand: all, if it has at most `whole`."""
    file = asked(file, whole if file.size <= whole else START)
    if len(file.start) >= (stop := _wanted(file, whole)):
        return file
    return Remote(file, file.size, file.version, file.start + fetched(file, len(file.start), stop))


def _wanted(file: Remote, whole: int) -> int:
    return file.size if file.size <= max(whole, START) else START


def ahead(spans: Iterable[Span]) -> Iterator[Span]:
    """The spans of a bundle, in order. Threads fetch the next ones while one is read."""
    pending: deque[tuple[Span, int, Future[Remote]]] = deque()
    pool, held = ThreadPoolExecutor(_THREADS), 0

    def first() -> Span:
        nonlocal held
        span, size, future = pending.popleft()
        held -= size
        return span._replace(path=future.result())

    try:
        for span in spans:
            assert isinstance(span.path, Remote)
            size = WHOLE if span.path.version == UNASKED else _wanted(span.path, WHOLE)
            pending.append((span, size, pool.submit(with_start, span.path, WHOLE)))
            held += size
            while len(pending) > _FILES_AHEAD or held > _BYTES_AHEAD:
                yield first()
        while pending:
            yield first()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Reader(Seekable):
    """A file that can be sought. A read asks for just its bytes, unless it lies in one of `runs`."""

    def __init__(self, file: Remote, runs: Iterable[tuple[int, int]] = (), sparing: bool = False) -> None:
        file = asked(file)
        super().__init__(file.size)
        self.runs = sorted(runs)
        """Stretches that will be read to their ends. Each is one request, and several may be open at a time."""
        self._file = file
        self._sparing = sparing
        """Whether a read may come back short rather than make a request."""
        self._open: dict[int, tuple[memoryview, _Chunks, int]] = {}
        """By the position that a request has reached: what it has brought beyond that, the rest, and its end."""

    def read(self, size: int = -1) -> bytes:
        stop = self._file.size if size < 0 else min(self._position + size, self._file.size)
        pieces = [memoryview(self._file.start)[self._position : stop]]
        self._position += len(pieces[0])
        while self._position < stop and not (self._sparing and pieces[0]):
            pieces.append(self._next(stop))
        return b"".join(pieces)

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def close(self) -> None:
        for _, chunks, _ in self._open.values():
            chunks.close()
        self._open.clear()
        super().close()

    def _next(self, stop: int) -> memoryview:
        held, chunks, end = self._open.pop(self._position) if self._position in self._open else self._request(stop)
        held = held or memoryview(next(chunks))
        piece = held[: stop - self._position]
        self._position += len(piece)
        if self._position < end:
            self._open[self._position] = held[len(piece) :], chunks, end
        else:
            next(chunks, None)  # frees the connection for the next request
        return piece

    def _request(self, stop: int) -> tuple[memoryview, _Chunks, int]:
        before = bisect_right(self.runs, self._position, key=lambda run: run[0])
        if before and len(self._open) < _OPEN_REQUESTS:
            stop = max(stop, min(self.runs[before - 1][1], self._file.size))
        return memoryview(b""), _chunks(self._file, self._position, stop), stop


class Pages:
    """Stands in for a memory map, for a search near a known position."""

    def __init__(self, file: Remote) -> None:
        self._size = file.size
        self._page = lru_cache(16)(partial(_page, file))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, window: slice) -> bytes:
        low, high, _ = window.indices(self._size)
        return b"".join(self._page(start)[max(0, low - start) : high - start] for start in _pages(low, high))

    def find(self, byte: bytes, low: int, high: int | None = None) -> int:
        high = self._size if high is None else min(high, self._size)
        for start in _pages(low, high):
            if (found := self._page(start).find(byte, max(0, low - start), high - start)) >= 0:
                return start + found
        return -1

    def rfind(self, byte: bytes, low: int, high: int) -> int:
        for start in reversed(_pages(low, min(high, self._size))):
            if (found := self._page(start).rfind(byte, max(0, low - start), high - start)) >= 0:
                return start + found
        return -1


def _page(file: Remote, start: int) -> bytes:
    stop = min(start + PAGE, file.size)
    return file.start[start:stop] if stop <= len(file.start) else fetched(file, start, stop)


def _pages(low: int, high: int) -> range:
    return range(low - low % PAGE, high, PAGE) if low < high else range(0)
