"""Shards that are one zstd frame, as Mosaic and litdata compress theirs."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path

import pyarrow as pa
import zstandard

from shardsmith.formats.base import Draft
from shardsmith.formats.disk import Data, HashedFile, as_bytes
from shardsmith.formats.mapped import MappedFile

LEVEL = 3


def write_draft(path: Path, size: int, *sections: Iterable[Data]) -> Draft:
    """`size` is that of all sections. It goes in the frame's header, where those libraries' decoder needs it."""
    compressor = zstandard.ZstdCompressor(LEVEL, write_checksum=True).compressobj(size)
    with closing(HashedFile(path)) as file:
        for chunk in chain(*sections):
            file.write(compressor.compress(as_bytes(chunk).data))
        file.write(compressor.flush())
        return file.finish()._replace(unpacked_bytes=size)


class UnpackedFile(MappedFile):
    """The content of a compressed file, in memory. Nothing is left to be read from disk."""

    def __init__(self, path: Path, most_bytes: int) -> None:
        packed = MappedFile(path).view
        try:
            if not 0 <= zstandard.frame_content_size(packed) <= most_bytes:
                raise ValueError("the frame's header gives no possible size")
            super().__init__(path, pa.py_buffer(zstandard.ZstdDecompressor().decompress(packed)))
        except zstandard.ZstdError as error:
            raise ValueError(str(error)) from error

    def record(self, start: int, stop: int) -> memoryview:
        self._require_within(start, stop)
        return self.view[start:stop]

    def fetch(self, start: int, stop: int) -> None:
        self._require_within(start, stop)
