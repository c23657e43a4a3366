"""Cuts the spans that a corpus step has named out of the text."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks
from shardsmith.core.column_names import TEXT
from shardsmith.core.ragged import Ragged
from shardsmith.engine.context import Context
from shardsmith.engine.texts import replaced


class Cutter:
    """A character goes only if a span has its first byte, and then goes whole. A document that is left blank goes."""

    def __init__(self, cuts: NDArray[np.int64], reason: str) -> None:
        self._cuts, self._reason = cuts[np.argsort(cuts[:, 0], kind="stable")], reason
        self._origins = np.ascontiguousarray(self._cuts[:, 0])

    def cut(self, block: pa.RecordBatch, context: Context) -> pa.RecordBatch:
        origins = blocks.origins(block)
        firsts, ends = self._origins.searchsorted(origins), self._origins.searchsorted(origins, "right")
        if not (counts := ends - firsts).any():
            return block
        rows = np.repeat(np.arange(len(block)), counts)
        spans = self._cuts[np.arange(len(rows)) + np.repeat(firsts - arrays.running(counts)[:-1], counts), 1:]
        texts = texts_of(block)
        spans = spans.clip(0, np.diff(texts.offsets)[rows, None]) + texts.offsets[rows, None]
        return without(block, on_characters(texts.values, spans), context, self._reason)


def texts_of(block: pa.RecordBatch) -> Ragged:
    """Return the bytes of the block's one text column. A record without a text has none."""
    (name,) = blocks.named(block.schema, TEXT)
    return Ragged.from_arrow(block[name].fill_null("") if block[name].null_count else block[name])


def without(block: pa.RecordBatch, spans: NDArray[np.int64], context: Context, reason: str) -> pa.RecordBatch:
    """Return the block without these spans of `texts_of(block).values`, which start and stop between characters."""
    if not len(spans := merged(spans)):
        return block
    texts = texts_of(block)
    starts, stops = np.append(0, spans[:, 1]), np.append(spans[:, 0], len(texts.values))
    kept = pieces(texts.values, starts, stops)
    before = starts.searchsorted(texts.offsets, "right") - 1
    offsets = kept.offsets[before] + np.minimum(texts.offsets, stops[before]) - starts[before]
    context.metrics.counts.other[f"{reason}_bytes"] += len(texts.values) - len(kept.values)
    left = pa.LargeStringArray.from_buffers(len(block), pa.py_buffer(offsets), pa.py_buffer(kept.values))
    return replaced(block, left, context, reason)


def merged(spans: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the spans in order, without the empty ones, and with those joined that overlap or touch."""
    if not len(spans := spans[spans[:, 0] < spans[:, 1]]):
        return spans
    starts, stops = np.sort(spans[:, 0]), np.sort(spans[:, 1])
    is_apart = starts[1:] > stops[:-1]
    return np.column_stack([starts[np.append(True, is_apart)], stops[np.append(is_apart, True)]])


def pieces(content: NDArray[np.uint8], starts: NDArray[np.int64], stops: NDArray[np.int64]) -> Ragged:
    """Return a copy of these stretches of the content."""
    offsets = arrays.running(sizes := stops - starts)
    values = np.empty(offsets[-1], np.uint8)
    arrays.copy_runs(content, np.ascontiguousarray(starts), sizes, values, offsets[:-1])
    return Ragged(values, offsets)


def on_characters(content: NDArray[np.uint8], places: NDArray[np.int64]) -> NDArray[np.int64]:
    """Move each place that is within a character to its end."""
    if not len(content):
        return places
    for _ in range(3):
        places = places + ((places < len(content)) & (content.take(places, mode="clip") & 0xC0 == 0x80))
    return places
