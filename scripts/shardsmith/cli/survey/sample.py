"""Samples the starts of files from all over a source, with the readers that jobs use."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from shardsmith import sources
from shardsmith.sources import streams
from shardsmith.sources.base import Reading, Rejected, Span, Tally
from shardsmith.sources.listing.archives import members
from shardsmith.sources.listing.discover import Found, evenly

PIECE = 1 << 20
AS_TEXT = Reading("text", "file", None, None, "skip", PIECE, is_split_given=True)
AS_RECORDS = replace(AS_TEXT, text=None)
_FEWEST_FILES, _MOST_FILES, _MOST_REMOTE_FILES = 4, 1000, 32
_MOST_TEXTS = 200_000


class Texts(NamedTuple):
    texts: list[str]
    rejected: list[Rejected]
    tally: Tally
    """Has the numbers of records that were read and dropped."""


def spread(files: list[Found], count: int) -> list[Found]:
    """An archive that the planner has left closed is stood in for by its first member."""
    return [own for file in evenly(files, count) for own in _members(file)[:1]]


def _members(file: Found) -> list[Found]:
    if not members.is_folder(file):
        return [file]
    inner = members.within(file.path, AS_TEXT)
    return [file._replace(path=own, size=own.size, version=own.version) for own in inner if own.size]


def enough(files: list[Found], size: int) -> list[Found]:
    """Return files that hold about `size` bytes together, if the source does."""
    wanted = size * len(files) // max(1, sum(file.size for file in files))
    most = _MOST_REMOTE_FILES if "://" in files[0].path else _MOST_FILES
    return [own for file in evenly(files, min(max(wanted, _FEWEST_FILES), most)) for own in _members(file)][:most]


def start_of(file: Found, reading: Reading) -> bytes:
    """Return the start of a file, decompressed and converted from the reading's encoding to UTF-8."""
    return next(filter(None, streams.chunks(streams.peek(Span(file.path), reading))), b"")[:PIECE]


def blocks_of(file: Found, reading: Reading, tally: Tally, schema: pa.Schema | None = None) -> Iterator[pa.RecordBatch]:
    """Yield a file's blocks. A huge document comes in pieces, so that it is never held whole."""
    span = Span(file.path, joined=file.joined and file.joined._replace(unjoined=()))
    return sources.read([span], replace(reading, shard_size=PIECE), tally, schema)


def texts_of(files: list[Found], reading: Reading, size: int) -> Texts:
    """Return documents of about `size` bytes in all. A small file's unused share goes to the larger files."""
    chosen, found = enough(files, size), Texts([], [], Tally())
    for number, file in enumerate(sorted(chosen, key=lambda file: file.size)):
        tally, share = Tally(), size // (len(chosen) - number)
        size -= share
        for block in blocks_of(file, reading, tally):
            for text in block["text"][: _MOST_TEXTS // len(chosen)].to_pylist():
                if share <= 0:
                    break
                found.texts.append(text)
                share -= len(text) + 16
            if share <= 0 or block.num_rows > _MOST_TEXTS // len(chosen):
                break
        size += max(share, 0)
        found.rejected.extend(tally.rejected[:1])
        found.tally.read += tally.read
        found.tally.dropped += tally.dropped
    return found
