"""Takes fields that are strings out of JSON Lines in one compiled pass. What it declines is for Arrow or `json`."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.sources import columns
from shardsmith.sources.spaces import Mask, Positions, scanning

_RECORD = -1
"""The parent of a key at the top level."""
_LARGEST_STRING_ARRAY = (1 << 31) - 1


class Parsed(NamedTuple):
    arrays: list[pa.Array]
    lines: Positions
    """The line of each row, from 0."""
    line_count: int


def parse(
    pieces: list[bytes | memoryview],
    wanted: list[tuple[str, pa.DataType]],
    optional: Collection[str],
    as_json: Collection[str] = (),
) -> Parsed | None:
    """Return an array for each dotted path. None unless all are strings, and the pieces are sound and whole lines.

    At the paths in `as_json`, an array or an object gives its JSON.
    """
    size = sum(map(len, pieces))
    if scanning is None or not wanted or not 0 < size <= _LARGEST_STRING_ARRAY:
        return None
    if not all(columns.is_string(kind) and path.isprintable() for path, kind in wanted):
        return None
    keys: dict[tuple[bytes, int], int] = {}
    leaves = [_key_of(path, keys) for path, _ in wanted]
    buffers = {leaf: pa.allocate_buffer(size) for leaf in sorted(leaves)}
    targets = [np.frombuffer(buffers[key], np.uint8) if key in buffers else None for key in keys.values()]
    whole = {leaf for (path, _), leaf in zip(wanted, leaves, strict=True) if path in as_json}
    if whole & {parent for _, parent in keys}:  # The scanner does not look for keys within what it copies.
        return None
    if (found := scanning.strings(pieces, list(keys), targets, whole)) is None:
        return None
    line_count, table = found
    lines, seen, strings, *ends = np.frombuffer(table, np.int64).reshape(-1, 3 + len(buffers)).T
    stops = dict(zip(buffers, ends, strict=True))
    result = []
    for (path, kind), leaf in zip(wanted, leaves, strict=True):
        valid = (strings >> leaf & 1).astype(np.bool_)
        # Where a dotted path leads to no string, it may be the name of a key.
        if not (valid.all() or ("." not in path and (path in optional or (seen >> leaf & 1).all()))):
            return None
        result.append(_array(kind, buffers[leaf], stops[leaf], valid))
    return Parsed(result, lines, line_count)


def _key_of(path: str, keys: dict[tuple[bytes, int], int]) -> int:
    """Add the steps of a path to `keys`, each a name and its parent's index. Return the index of the last."""
    key = _RECORD
    for name in path.split("."):
        key = keys.setdefault((name.encode(), key), len(keys))
    return key


def _array(kind: pa.DataType, buffer: pa.Buffer, stops: Positions, valid: Mask) -> pa.Array:
    """Strings that fill little of their buffer are copied, so that they do not keep it alive."""
    offsets = np.append(0, stops).astype(np.int64 if kind == pa.large_string() else np.int32)
    content = buffer.slice(0, int(offsets[-1]))
    if 2 * content.size < buffer.size:
        content = pa.py_buffer(content.to_pybytes())
    nulls = None if valid.all() else arrays.of_flags(valid).buffers()[1]
    return pa.Array.from_buffers(kind, len(valid), [nulls, pa.py_buffer(offsets), content])
