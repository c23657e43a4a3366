"""A column of edited texts, kept as its differences from the texts before the edit."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from shardsmith.core import arrays, types
from shardsmith.engine.compiled import require_compiled


def between(old: pa.Array, new: pa.Array) -> pa.Array | None:
    """Return the edits that make each new text of its old one, or None if the new texts are better stored whole.

    That is so if the edits take over a quarter of their room, or if the old texts are over twice as large to read.
    """
    if not all(types.is_text(array.type) and not array.null_count for array in (old, new)):
        return None
    try:
        from shardsmith.engine._edits import find
    except ImportError:  # installed without a compiler
        return None
    before, after = arrays.content(old), arrays.content(new)
    if len(before) > 2 * len(after):
        return None
    edits, offsets = arrays.new_bytes(len(after) // 4), np.empty(len(new) + 1, np.int64)
    fits = find(before, arrays.offsets(old), after, arrays.offsets(new), edits, offsets)
    return _array(pa.large_binary(), edits, offsets) if fits else None


def applied(old: pa.Array, edits: pa.Array) -> pa.Array:
    require_compiled("shardsmith.engine._edits", "edits")
    from shardsmith.engine._edits import apply

    before, changes = arrays.content(old), arrays.content(edits)
    content, offsets = arrays.new_bytes(len(before) + len(changes)), np.empty(len(old) + 1, np.int64)
    apply(before, arrays.offsets(old), changes, arrays.offsets(edits), content, offsets)
    return _array(pa.large_string(), content, offsets)


def checksum(old: pa.Array) -> bytes:
    """Tells whether these are still the texts for which edits were found. On others they would give nonsense."""
    return (xxh3_64_hexdigest(arrays.content(old).data) + xxh3_64_hexdigest(arrays.offsets(old).data)).encode()


def _array(type: pa.DataType, content: NDArray[np.uint8], offsets: NDArray[np.int64]) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content[: offsets[-1]])]
    return pa.Array.from_buffers(type, len(offsets) - 1, buffers)
