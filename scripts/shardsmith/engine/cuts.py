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
        (name,) = blocks.named(block.schema, TEXT)
        texts = Ragged.from_arrow(block[name].fill_null("") if block[name].null_count else block[name])
        spans = spans.clip(0, np.diff(texts.offsets)[rows, None]) + texts.offsets[rows, None]
        spans = _on_characters(texts.values, spans[spans[:, 0] < spans[:, 1]])
        depth = np.zeros(len(texts.values) + 1, np.int32)
        np.add.at(depth, spans[:, 0], 1)
        np.add.at(depth, spans[:, 1], -1)
        stays = depth.cumsum(dtype=np.int32)[:-1] == 0
        content, offsets = texts.values[stays], arrays.running(stays)[texts.offsets]
        context.metrics.counts.other[f"{self._reason}_bytes"] += len(stays) - len(content)
        left = pa.LargeStringArray.from_buffers(len(block), pa.py_buffer(offsets), pa.py_buffer(content))
        return replaced(block, left, context, self._reason)


def _on_characters(content: NDArray[np.uint8], places: NDArray[np.int64]) -> NDArray[np.int64]:
    """Move each place that is within a character to its end."""
    for _ in range(3):
        places = places + ((places < len(content)) & (content.take(places, mode="clip") & 0xC0 == 0x80))
    return places
