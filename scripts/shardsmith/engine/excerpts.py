"""The start of each dropped record, as the step that dropped it saw it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks, types
from shardsmith.core.column_names import IDS, TEXT

TEXT_BYTES, TOKENS = 600, 150
SCHEMA = pa.schema({"excerpt": pa.large_binary(), "id_bytes": pa.uint8()})
"""An excerpt is UTF-8 if `id_bytes` is 0, and otherwise token ids of that width."""


def of_rows(block: pa.RecordBatch, rows: NDArray[np.intp]) -> pa.RecordBatch:
    """Return the starts of these records' text, or else of their ids, or else of their largest column of strings."""
    texts = [name for name in blocks.named(block.schema, TEXT) if types.is_text(block[name].type)]
    if not texts and (columns := blocks.named(block.schema, IDS)):
        ids = arrays.numbers(arrays.items(block[columns[0]]))
        offsets = arrays.offsets(block[columns[0]]) * ids.itemsize
        return _starts(ids.view(np.uint8), offsets, rows, TOKENS * ids.itemsize, ids.itemsize)
    if not (strings := texts or [field.name for field in block.schema if types.is_text(field.type)]):
        return empty(len(rows))
    strings = ["text"] if "text" in strings else strings
    column = max((block[name] for name in strings), key=lambda column: len(arrays.content(column)))
    return _starts(arrays.content(column), arrays.offsets(column), rows, TEXT_BYTES, 0)


def shortened(texts: pa.Array, mask: NDArray[np.bool_]) -> tuple[pa.Array, NDArray[np.intp]]:
    """Cut the masked texts that are longer than an excerpt, and end them with an ellipsis. Also returns their rows."""
    content, offsets, mark = arrays.content(texts), arrays.offsets(texts), np.frombuffer("…".encode(), np.uint8)
    sizes = np.diff(offsets)
    if not len(rows := np.flatnonzero(mask & (sizes > TEXT_BYTES + len(mark)) & arrays.valid(texts))):
        return texts, rows
    sizes[rows] = TEXT_BYTES
    for _ in range(3):  # A cut goes back to the start of a character.
        sizes[rows] -= content[offsets[rows] + sizes[rows]] >> 6 == 2
    sizes[rows] += len(mark)
    places = arrays.running(sizes)
    arrays.copy_runs(content, offsets[:-1], sizes, kept := arrays.new_bytes(places[-1]), places[:-1])
    kept[places[rows + 1, None] + np.arange(-len(mark), 0)] = mark
    valid = arrays.of_flags(arrays.valid(texts)).buffers()[1] if texts.null_count else None
    cut = pa.Array.from_buffers(pa.large_string(), len(texts), [valid, pa.py_buffer(places), pa.py_buffer(kept)])
    return cut if cut.type == texts.type else cut.cast(texts.type), rows


def empty(count: int) -> pa.RecordBatch:
    return _batch(np.zeros(0, np.uint8), np.zeros(count + 1, np.int64), 0)


def _starts(
    content: NDArray[np.uint8], offsets: NDArray[np.int64], rows: NDArray[np.intp], most: int, id_bytes: int
) -> pa.RecordBatch:
    sizes = np.minimum(offsets[rows + 1] - offsets[rows], most)
    places = arrays.running(sizes)
    arrays.copy_runs(content, offsets[rows], sizes, starts := np.empty(places[-1], np.uint8), places[:-1])
    return _batch(starts, places, id_bytes)


def _batch(content: NDArray[np.uint8], offsets: NDArray[np.int64], id_bytes: int) -> pa.RecordBatch:
    count = len(offsets) - 1
    excerpts = pa.Array.from_buffers(pa.large_binary(), count, [None, pa.py_buffer(offsets), pa.py_buffer(content)])
    return pa.RecordBatch.from_arrays([excerpts, arrays.of_numbers(np.full(count, id_bytes, np.uint8))], schema=SCHEMA)


def text_of(excerpt: bytes, id_bytes: int, decode: Callable[[NDArray[Any]], str]) -> str:
    """Return the excerpt as text. It ends with an ellipsis if it is as long as an excerpt can be."""
    text = decode(np.frombuffer(excerpt, f"<u{id_bytes}")) if id_bytes else excerpt.decode(errors="ignore")
    return text.removesuffix("…") + "…" if len(excerpt) == (TOKENS * id_bytes or TEXT_BYTES) else text
