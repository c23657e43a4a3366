"""Temporary copies of the files that a web server gives only from their start."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Generator, Iterator

from requests import Response

from shardsmith.sources.base import ONE_PIECE, Remote
from shardsmith.sources.streams import web_requests
from shardsmith.sources.streams.stores import changed
from shardsmith.sources.streams.web_requests import STEP, Attempts, BrokenOffError, size_of, version_of

_MOST_COPIES, _MOST_BYTES = 64, 256 << 20
_HASHED = 32 << 10
_copies: dict[tuple[int, str, str], "Copy"] = {}
_lock = threading.Lock()


class Copy:
    """A file without a name, which is downloaded only as far as it is read."""

    def __init__(self, url: str, reply: Response | None, size: int | None = None) -> None:
        """`size` is what the reply to a request for a range has stated."""
        self._url, self._lock, self.held = url, threading.Lock(), 0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115, because it lives as long as the copy
        self._stated: tuple[int | None, str] | None = None
        self._steps = self._download(reply, size or 0)
        self.has_failed = False

    def described(self) -> Remote:
        """Without a version from the server, the content gives one: its start, or all if no size is stated."""
        self._fill(1)
        assert self._stated
        size, version = self._stated
        if size is None:
            self._fill(1 << 62)
        if not version:
            digest = hashlib.sha256()
            for chunk in self.chunks(0, self.held if size is None else min(size, _HASHED)):
                digest.update(chunk)
            version = digest.hexdigest()[:32]
        return Remote(self._url, self.held if size is None else size, ONE_PIECE + version)

    def chunks(self, start: int, stop: int) -> Iterator[bytes]:
        for position in range(start, stop, STEP):
            self._fill(end := min(position + STEP, stop))
            if self.held < end:
                raise changed(self._url)
            yield os.pread(self._file.fileno(), end - position, position)

    def _fill(self, stop: int) -> None:
        with self._lock:
            try:
                while self.held < stop and next(self._steps, False):
                    pass
            except BaseException:
                self.has_failed = True
                raise

    def _download(self, reply: Response | None, least: int) -> Generator[bool, None, None]:
        """Each try starts from the first byte, and must agree with what the earlier ones have brought."""
        attempts, earlier_end = Attempts(self._url), None
        while True:
            with attempts.next(), web_requests.get(self._url) if reply is None else reply as own:
                reply, position, stated = None, 0, (size_of(own), version_of(own))
                if self._stated not in (None, stated):
                    raise changed(self._url)
                self._stated = stated
                for chunk in web_requests.body(own):
                    known = os.pread(self._file.fileno(), len(chunk), position)
                    if not chunk.startswith(known):
                        raise changed(self._url)
                    position, rest = position + len(chunk), chunk[len(known) :]
                    while rest:
                        rest = rest[self._file.write(rest) :]
                    if position > self.held:
                        self.held = position
                        attempts.patience.note_progress()
                        yield True
                if position < max(self.held, least):
                    raise BrokenOffError
                # A reply that ends with its connection may have been cut short, so a second one must end there too.
                if position == earlier_end or "Content-Length" in own.headers or own.raw.chunked:
                    return
                earlier_end = position


def started(url: str, reply: Response | None, size: int | None = None) -> Remote:
    """Describe a file, and keep its download for the reads that follow. `reply` is one for the whole file."""
    return _kept(Copy(url, reply, size))


def _kept(copy: Copy) -> Remote:
    file = copy.described()
    with _lock:
        while len(_copies) >= _MOST_COPIES or sum(own.held for own in _copies.values()) > _MOST_BYTES:
            del _copies[next(iter(_copies))]
        _copies[os.getpid(), str(file), file.version] = copy
    return file


def chunks(file: Remote, start: int, stop: int) -> Iterator[bytes]:
    copy = _copies.get((os.getpid(), str(file), file.version))
    if not copy or copy.has_failed:
        now = _kept(copy := Copy(str(file), None))
        if (now.size, now.version) != (file.size, file.version):
            raise changed(file)
    yield from copy.chunks(start, stop)
