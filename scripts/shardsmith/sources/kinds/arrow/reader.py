"""Arrow IPC, as a stream (which is what `datasets` saves) or a file: mapped into memory, and cut by record batches.

A remote file is read a batch at a time. A remote stream has no index, so a large one is copied and then cut.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from shardsmith.sources import streams, tables
from shardsmith.sources.base import Reading, Remote, Tally
from shardsmith.sources.faults import Faults
from shardsmith.sources.streams import File

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def weigh(file: File) -> int:
    """The size of the file, unless its first batch shows that the buffers are compressed."""
    if not _has_index(file):
        return file.size
    with _opened(file) as reader:
        if not reader.num_record_batches:
            return file.size
        first, count = tables.weight_of(reader.get_batch(0)), int(reader.num_record_batches)
        return first * count if first * max(1, count - 1) > file.size else file.size


def weights(file: File) -> list[int] | None:
    """None if the file has to be copied first. The batches of a remote one are taken to be alike."""
    is_remote = isinstance(file.span.path, Remote)
    if is_remote and not _has_index(file):
        return None
    with _opened(file) as reader:
        if is_remote and (count := reader.num_record_batches):
            return [max(tables.weight_of(reader.get_batch(0)), file.size // count)] * count
        return list(map(tables.weight_of, _batches(reader, 0, None)))


def schema(file: File, reading: Reading) -> pa.Schema:
    with _opened(file) as reader:
        return tables.selected_schema(reader.schema, file.name, reading)


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    for file in files:
        with _opened(file) as reader:
            picks = tables.picks_of(reader.schema, schema, file.name, reading)
            names = sorted({pick.keys[0] for pick in picks if pick.keys})
            batches = (batch.select(names) for batch in _batches(reader, file.span.start, file.span.stop))
            faults = Faults(file.name, reading, tally, "row", partial(_rows_before, file), file.place)
            yield from tables.read(batches, picks, schema, faults)


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    with tables.decoding(file.name, "Arrow"), _content(file) as content:
        options = pa.ipc.IpcReadOptions(use_threads=False)
        if _has_index(file):
            yield pa.ipc.open_file(content, options=options)
        elif _ends_stream(file):
            yield pa.ipc.open_stream(content, options=options)
        else:  # Arrow itself takes a stream that is cut between two batches for a whole one
            raise pa.ArrowInvalid("it lacks the mark that ends a stream")


@contextmanager
def _content(file: File) -> Iterator[Any]:
    """Batches keep the mapping alive after the file is closed."""
    if isinstance(file.span.path, Remote):
        with streams.opened(file.span.path, [] if _has_index(file) else [(0, file.size)]) as remote:
            yield remote
    else:
        with pa.memory_map(os.fsencode(file.span.path)) as raw:
            yield raw.read_buffer()


def _has_index(file: File) -> bool:
    return file.head.startswith(b"ARROW1")


def _ends_stream(file: File) -> bool:
    return b"".join(streams.plain_chunks(file, max(0, file.size - len(_END_OF_STREAM)), file.size)) == _END_OF_STREAM


def _batches(reader: Any, start: int, stop: int | None) -> Iterator[pa.RecordBatch]:
    if isinstance(reader, pa.ipc.RecordBatchFileReader):
        batches: Iterator[pa.RecordBatch] = map(reader.get_batch, range(reader.num_record_batches)[start:stop])
    else:
        batches = islice(reader, start, stop)
    for batch in batches:
        batch.validate()
        yield batch


def _rows_before(file: File) -> int:
    with _opened(file) as reader:
        return sum(batch.num_rows for batch in _batches(reader, 0, file.span.start))
