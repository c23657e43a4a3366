"""Estimates the real size of a compressed file from its start, for those that hold far more than they declare."""

from contextlib import suppress
from typing import Any, BinaryIO, cast

from shardsmith.sources import streams
from shardsmith.sources.streams.compression import DamagedError, compression_of, decompress
from shardsmith.storage.seekable import Seekable

_MOST_READ, _MOST_UNPACKED = 256 << 10, 32 << 20
_STEP = 2 << 10


def estimate(path: str, size: int) -> int:
    """Returns 0 for a file that is not compressed. Any fault is left for a job to report."""
    unpacked, start = 0, b""
    with suppress(OSError), streams.opened(path) as raw:
        start = raw.read(_MOST_READ)
    if not (compression := compression_of(start)):
        return 0
    trickle = _Trickle(start)
    with suppress(DamagedError):
        for chunk in decompress(compression, cast(BinaryIO, trickle), 256 << 10):
            if (unpacked := unpacked + len(chunk)) >= _MOST_UNPACKED:
                break
    return unpacked * size // max(1, trickle.given)


class _Trickle(Seekable):
    """Gives a little at a time, so that what a decompressor has read is about what it has used."""

    def __init__(self, content: bytes) -> None:
        super().__init__(len(content))
        self._content, self.given = content, 0

    def readinto(self, buffer: Any) -> int:
        piece = self._content[self._position : self._position + min(len(buffer), _STEP)]
        memoryview(buffer).cast("B")[: len(piece)] = piece
        self._position = self.given = self._position + len(piece)
        return len(piece)
