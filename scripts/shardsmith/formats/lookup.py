"""Find records in a mapped LMDB file, as btree.py lays it out.

The library is not used: it allows one handle per file and process, none from before a fork, and one key per call.
"""

import struct
from bisect import bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.arrays import gather, running
from shardsmith.formats.btree import MAGIC, MAX_KEY, NODE_HEADER, PAGE, PAGE_HEADER

_META = struct.Struct("<16xI74xH16xQQQ")
"""The magic number, and the main tree's depth, counts of overflow pages and of keys, and root."""
_NODE = struct.Struct("<IHH")
"""A value's size, whether it has pages of its own, and the key's size. In a branch, the first two are the child."""
_END_OF_POINTERS = 12
_MAX_DEPTH = 16

Positions = NDArray[np.int64]


class Tree:
    def __init__(self, content: NDArray[np.uint8]) -> None:
        self._content, self._bytes, self._words = content, content.data, content.view("<u2").data
        magic, self._depth, overflow_pages, keys, self._root = _META.unpack_from(self._bytes, PAGE)
        if magic != MAGIC or not 0 < self._depth <= _MAX_DEPTH:
            raise ValueError("not an LMDB file")
        self.keys: int = keys
        self.leaves_start: int = (2 + overflow_pages) * PAGE

    def find(self, number: int) -> tuple[int, int]:
        """Where the value of a record starts and stops."""
        wanted, content, words, page = b"%d" % number, self._bytes, self._words, self._root

        def key(pointer: int) -> bytes:
            start = base + pointer + NODE_HEADER
            return content[start : start + words[start // 2 - 1]].tobytes()

        for _ in range(self._depth):
            base = page * PAGE
            pointers = words[(base + PAGE_HEADER) // 2 : (base + words[(base + _END_OF_POINTERS) // 2]) // 2]
            pointer = pointers[bisect_right(pointers, wanted, 1, key=key) - 1]
            size, large, key_size = _NODE.unpack_from(content, base + pointer)
            page = size | large << 32
        if key(pointer) != wanted:
            raise KeyError(number)
        start = base + pointer + NODE_HEADER + key_size
        if large:
            start = int.from_bytes(content[start : start + 8], "little") * PAGE + PAGE_HEADER
        return start, start + size

    def find_range(self, start: int, stop: int) -> tuple[Positions, Positions]:
        """The same for many records, a level of the tree at a time."""
        wanted = np.arange(start, stop).astype(f"S{MAX_KEY}")
        pages, lowest_keys = np.array([self._root]), np.zeros(1, wanted.dtype)
        for _ in range(self._depth - 1):
            nodes, firsts = self._nodes(pages)
            keys = self._keys(nodes)
            keys[firsts] = lowest_keys  # a branch leaves its first key out
            needed = np.unique(np.searchsorted(keys, wanted, "right") - 1)
            pages, lowest_keys = self._field(nodes[needed], "<i8") & (2**48 - 1), keys[needed]
        nodes, _ = self._nodes(pages)
        keys = self._keys(nodes)
        found = np.searchsorted(keys, wanted)
        if (keys[found] != wanted).any():
            raise ValueError("a key is missing")
        nodes = nodes[found]
        starts, large = nodes + NODE_HEADER + self._field(nodes + 6, "<u2"), self._field(nodes + 4, "<u2") != 0
        starts[large] = self._field(starts[large], "<i8") * PAGE + PAGE_HEADER
        return starts, starts + self._field(nodes, "<u4")

    def _nodes(self, pages: Positions) -> tuple[Positions, Positions]:
        """Where the nodes of these pages are, and which of them is the first of each page."""
        ends = self._field(pages * PAGE + _END_OF_POINTERS, "<u2")
        if not ((ends > PAGE_HEADER) & (ends < PAGE)).all():
            raise ValueError("a page has no nodes")
        counts = (ends - PAGE_HEADER) // 2
        firsts, bases = running(counts)[:-1], np.repeat(pages * PAGE, counts)
        slots = np.arange(len(bases)) - np.repeat(firsts, counts)
        return bases + self._field(bases + PAGE_HEADER + 2 * slots, "<u2"), firsts

    def _keys(self, nodes: Positions) -> NDArray[Any]:
        sizes = self._field(nodes + 6, "<u2")
        keys = np.zeros(len(nodes), f"S{MAX_KEY}")
        for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1:
            keys[sizes == size] = gather(self._content, nodes[sizes == size] + NODE_HEADER, f"S{size}")
        return keys

    def _field(self, positions: Positions, dtype: str) -> Positions:
        return gather(self._content, positions, dtype).astype(np.int64)
