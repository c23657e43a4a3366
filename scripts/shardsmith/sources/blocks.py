"""Builds blocks of documents from stretches of a buffer, and brings blocks to an even size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.core.blocks import joined
from shardsmith.sources import origins
from shardsmith.sources.base import TEXT_BLOCK, Tally
from shardsmith.sources.spaces import Bytes, Mask, Positions, are_white, line_ends_before

_SHORT_RUN = 128
"""Runs shorter than this on average are gathered faster through a mask than one by one."""


def laid_out(texts: Sequence[bytes]) -> tuple[bytes, Positions, Positions]:
    """The texts in one buffer, with their starts and stops."""
    offsets = arrays.running(np.fromiter(map(len, texts), np.int64, len(texts)))
    return b"".join(texts), offsets[:-1], offsets[1:]


def stretches(strings: pa.Array) -> tuple[memoryview, Positions, Positions]:
    """The buffer of an array of strings, with the start and stop of each. A null is empty."""
    offsets = arrays.offsets(strings)
    stops = np.where(arrays.valid(strings), offsets[1:], offsets[:-1]) if strings.null_count else offsets[1:]
    return arrays.content(strings).data, offsets[:-1], stops


def documents(
    data: Bytes,
    starts: Positions,
    stops: Positions,
    places: Positions,
    shard_size: int,
    tally: Tally,
    plain: bool = False,
) -> Iterator[pa.RecordBatch]:
    """Count whole documents of valid UTF-8, drop the empty ones and cut the large ones.

    If `plain`, the lines of a document are lines of its file too.
    """
    white = are_white(data, starts, stops)
    tally.read += len(starts)
    if white.any():
        tally.drop("empty", places[white])
        starts, stops, places = starts[~white], stops[~white], places[~white]
    if not len(starts):
        return
    packed, lengths = _gather(data, starts, stops), stops - starts
    offsets = arrays.running(lengths)
    is_edge = np.ones(len(offsets), np.bool_)
    for index in np.flatnonzero(lengths > shard_size)[::-1].tolist():
        start = int(offsets[index])
        text = bytes(packed[start : offsets[index + 1]])
        ends = np.fromiter(piece_ends(text, shard_size), np.int64)
        cuts, places = start + ends, np.insert(places, index + 1, places[index] + line_ends_before(text, ends) * plain)
        offsets, is_edge = np.insert(offsets, index + 1, cuts), np.insert(is_edge, index + 1, [False] * len(cuts))
    origins.note(tally, places)
    for low, high in pairwise(_block_bounds(offsets)):
        yield block(packed, offsets[low : high + 1], is_edge[low:high], is_edge[low + 1 : high + 1])


def piece_ends(text: bytes | bytearray, shard_size: int) -> Iterator[int]:
    """Where to cut a large document, or what is known of it so far. Something is always left after the last cut."""
    limit, start = min(shard_size, TEXT_BLOCK), 0
    while len(text) - start > limit:
        start = text.rfind(b"\n", start, start + limit) + 1 or text.find(b"\n", start + limit) + 1
        if start in (0, len(text)):
            return
        yield start


def block(data: Bytes, offsets: Positions, first: Mask, last: Mask) -> pa.RecordBatch:
    """No text is copied. The arrays start at the start of their buffers."""
    buffers = [None, pa.py_buffer(offsets - offsets[0]), pa.py_buffer(memoryview(data)[offsets[0] : offsets[-1]])]
    text = pa.Array.from_buffers(pa.large_string(), len(first), buffers)
    return pa.RecordBatch.from_arrays([text, arrays.of_flags(first), arrays.of_flags(last)], ["text", "first", "last"])


def coalesce(blocks: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """Join small blocks up to about `size`. One that is large enough to be worth its overhead passes uncopied."""
    held: list[pa.RecordBatch] = []
    total = 0
    for batch in blocks:
        if not batch.num_rows:
            continue
        weight = batch.nbytes
        alone = weight >= size // 8
        if held and (alone or total + weight > size):
            yield joined(held)
            held, total = [], 0
        if alone:
            yield batch
        else:
            held.append(batch)
            total += weight
    if held:
        yield joined(held)


def _block_bounds(offsets: Positions) -> list[int]:
    total = int(offsets[-1])
    count = max(1, round(total / TEXT_BLOCK))
    inner = np.searchsorted(offsets, np.arange(1, count) * total // count)
    return sorted({0, *inner.tolist(), len(offsets) - 1})


def _gather(data: Bytes, starts: Positions, stops: Positions) -> Bytes:
    """The stretches end to end. Nothing is copied if they lie so already."""
    view = memoryview(data)
    breaks = np.flatnonzero(starts[1:] != stops[:-1])
    if not len(breaks):
        return view[starts[0] : stops[-1]]
    starts, stops = starts[np.append(0, breaks + 1)], stops[np.append(breaks, -1)]
    if len(starts) * _SHORT_RUN < stops[-1] - starts[0]:
        return b"".join(map(view.__getitem__, map(slice, starts.tolist(), stops.tolist())))
    runs = np.diff(np.column_stack([starts, stops]).ravel())
    wanted = np.repeat(np.arange(len(runs)) % 2 == 0, runs)
    return memoryview(np.frombuffer(view, np.uint8)[starts[0] : stops[-1]][wanted])
