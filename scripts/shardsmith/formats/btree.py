"""Lay out an LMDB 0.9 data file whose keys are b"0", b"1", … and b"num_samples".

Inserting through the library would leave leaves half empty, because the keys do not arrive in byte order (b"10" sorts
before b"2"), and would put the machine's page size, free pages and stale memory in the file. Here each page is written
once: two meta pages, the large values as they arrive, full leaves in key order, and the branches above them.
"""

import struct
from array import array
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.arrays import running
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import rows
from shardsmith.formats.base import Draft
from shardsmith.formats.disk import Spool, abandon, sha256_of_draft
from shardsmith.formats.rows import Rows

COUNT_KEY = b"num_samples"
MAX_KEY, MAX_VALUE = 12, 2**32 - 1

PAGE, PAGE_HEADER, NODE_HEADER, _POINTER = 4096, 16, 8, 2
_MAX_NODE = (PAGE - PAGE_HEADER) // 2 - _POINTER
_BRANCH, _LEAF, _OVERFLOW, _META = 1, 2, 4, 8
MAGIC, _DATA_VERSION, _INTEGER_KEYS, _NO_PAGE = 0xBEEFC0DE, 1, 8, 2**64 - 1
_WINDOW = 8192
"""About how many nodes are sorted at a time."""
_FANOUT = (PAGE - PAGE_HEADER) // (NODE_HEADER + MAX_KEY + _POINTER)
"""Children of a branch."""


class TreeFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "lmdb"
        self._file = self._path.open("xb", buffering=1 << 18)
        self._file.write(bytes(2 * PAGE))
        self._pages, self._count = 2, 0
        # Keys of one length are in byte order among themselves, so each length has its own queue of leaf nodes.
        self._spool = Spool(folder)

    def add(self, values: Rows) -> None:
        if values.sizes.max() > MAX_VALUE:
            raise ShardsmithError("lmdb cannot hold a record of 4 GiB or more. Split it, or leave it out.")
        start, count = 0, len(values.offsets) - 1
        while start < count:
            digits = len(str(self._count))
            stop = min(count, start + 10**digits - self._count)
            nodes = self._leaf_nodes(values.between(start, stop), digits)
            self._spool.add(("nodes", digits), nodes.data)
            self._spool.add(("sizes", digits), nodes.sizes.astype("<u2"))
            self._count += stop - start
            start = stop

    def _leaf_nodes(self, values: Rows, digits: int) -> Rows:
        sizes = values.sizes
        count = len(sizes)
        large = NODE_HEADER + digits + sizes > _MAX_NODE
        if large.any():
            values = rows.choose(large, rows.join([self._write_overflow(values, large)], count), values)
        header = np.column_stack([sizes & 0xFFFF, sizes >> 16, large, np.full(count, digits)]).astype("<u2")
        keys = rows.digits(np.arange(self._count, self._count + count), digits)
        padding = running((digits + values.sizes) % 2)
        return rows.join([header, keys, values, Rows(np.zeros(padding[-1], np.uint8), padding)], count)

    def _write_overflow(self, values: Rows, large: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Give each large value pages of its own. Returns each value's first page."""
        first_pages, zeros, data = [], memoryview(bytes(PAGE)), values.data.data
        for start, stop in zip(values.offsets[:-1][large].tolist(), values.offsets[1:][large].tolist(), strict=True):
            used = PAGE_HEADER + stop - start
            pages = -(-used // PAGE)
            header = struct.pack("<QHHI", self._pages, 0, _OVERFLOW, pages)
            self._file.writelines((header, data[start:stop], zeros[: -used % PAGE]))
            first_pages.append(self._pages)
            self._pages += pages
        result = np.zeros(len(large), np.int64)
        result[large] = first_pages
        return result

    def finish(self) -> Draft:
        first_leaf = self._pages
        first_keys = self._write_leaves()
        first_branch, depth = self._pages, 1
        while len(first_keys) > 1:
            first_keys = self._write_branches(first_keys)
            depth += 1
        pages = (self._pages - first_branch, first_branch - first_leaf, first_leaf - 2)
        tree = struct.pack("<IHH5Q", 0, 0, depth, *pages, self._count + 1, self._pages - 1)
        self._file.seek(0)
        self._file.write(self._meta(0, tree) + self._meta(1, tree))
        self._file.close()
        return Draft(self._path, self._pages * PAGE, sha256_of_draft(self._path))

    def _meta(self, number: int, tree: bytes) -> bytes:
        header = struct.pack("<QHHI", number, 0, _META, 0)
        header += struct.pack("<IIQQ", MAGIC, _DATA_VERSION, 0, self._pages * PAGE)
        free_list = struct.pack("<IHH5Q", PAGE, _INTEGER_KEYS, 0, 0, 0, 0, 0, _NO_PAGE)
        last_page_and_transaction = struct.pack("<QQ", self._pages - 1, number)
        return (header + free_list + tree + last_page_and_transaction).ljust(PAGE, b"\0")

    def _in_key_order(self) -> Iterator[tuple[NDArray[np.int64], Rows]]:
        """Record numbers and their nodes. Keys sort as their numbers do once padded with zeros, the shorter first."""
        width = len(str(self._count - 1))
        for low in range(0, 10**width, _WINDOW):
            numbers, padded, nodes = [], [], []
            for digits in range(1, width + 1):
                scale = 10 ** (width - digits)
                start = max(-(-low // scale), 10 ** (digits - 1) if digits > 1 else 0)
                stop = min(-(-(low + _WINDOW) // scale), 10**digits, self._count)
                if start < stop:
                    offsets = running(self._spool.take(("sizes", digits), 2 * (stop - start)).view("<u2"))
                    nodes.append(Rows(self._spool.take(("nodes", digits), int(offsets[-1])), offsets))
                    numbers.append(np.arange(start, stop))
                    padded.append(numbers[-1] * scale)
            if nodes:
                order = np.argsort(np.concatenate(padded), kind="stable")
                yield np.concatenate(numbers)[order], rows.take(rows.concatenate(nodes), order)
        count = b"%d" % self._count
        yield np.array([-1]), _nodes([_node(len(count), COUNT_KEY, count)])

    def _write_leaves(self) -> "array[int]":
        """Returns the first key of each leaf: a record's number, or -1 for COUNT_KEY."""
        first_keys = array("q")
        numbers, nodes = np.empty(0, np.int64), _nodes([])
        for more_numbers, more_nodes in self._in_key_order():
            numbers, nodes = np.concatenate([numbers, more_numbers]), rows.concatenate([nodes, more_nodes])
            starts = _page_starts(nodes)
            self._write_pages(nodes, starts, _LEAF)
            first_keys.extend(numbers[starts[:-1]].tolist())
            # The last page may have room for nodes that are yet to come.
            numbers, nodes = numbers[starts[-1] :], nodes.between(starts[-1], len(numbers))
        self._write_pages(nodes, [0, len(numbers)], _LEAF)
        first_keys.append(int(numbers[0]))
        return first_keys

    def _write_branches(self, child_keys: "array[int]") -> "array[int]":
        """Write a level above the pages that were written last, and return its first keys."""
        children, first_child = len(child_keys), self._pages - len(child_keys)
        branches = -(-children // _FANOUT)
        # Shared out evenly, since LMDB does not accept a branch with a single child.
        bounds = [children * branch // branches for branch in range(branches + 1)]
        for start, stop in pairwise(bounds):
            keys = [b"", *(COUNT_KEY if key < 0 else b"%d" % key for key in child_keys[start + 1 : stop])]
            nodes = _nodes([_node(page, key) for page, key in enumerate(keys, first_child + start)])
            self._write_pages(nodes, [0, len(keys)], _BRANCH)
        return array("q", (child_keys[start] for start in bounds[:-1]))

    def _write_pages(self, nodes: Rows, bounds: list[int], kind: int) -> None:
        """A page has its header, a pointer to each node, a gap, and the nodes up against its end."""
        counts, edges = np.diff(bounds), nodes.offsets[bounds]
        words = np.zeros((len(counts), PAGE // 2), "<u2")
        words.view("<u8")[:, 0] = np.arange(self._pages, self._pages + len(counts))
        words[:, 5], words[:, 6], words[:, 7] = kind, PAGE_HEADER + _POINTER * counts, PAGE - np.diff(edges)
        page = np.repeat(np.arange(len(counts)), counts)
        slot = np.arange(bounds[-1]) - np.array(bounds)[page]
        words[page, PAGE_HEADER // 2 + slot] = PAGE - (edges[page + 1] - nodes.offsets[: bounds[-1]])
        target, source = words.reshape(-1).view(np.uint8).data, nodes.data.data
        for number, (start, stop) in enumerate(pairwise(edges.tolist()), 1):
            target[number * PAGE - (stop - start) : number * PAGE] = source[start:stop]
        self._file.write(target)
        self._pages += len(counts)

    def close(self) -> None:
        self._spool.close()
        abandon(self._file)


def _node(number: int, key: bytes, value: bytes = b"") -> bytes:
    """`number` is the value's size in a leaf, and the child's page in a branch."""
    node = number.to_bytes(6, "little") + struct.pack("<H", len(key)) + key + value
    return node + bytes(len(node) % 2)


def _nodes(nodes: list[bytes]) -> Rows:
    return Rows(np.frombuffer(b"".join(nodes), np.uint8), running(np.array([len(node) for node in nodes], np.int64)))


def _page_starts(nodes: Rows) -> list[int]:
    """The first node of each page, where every page takes as many as fit."""
    used = nodes.offsets + _POINTER * np.arange(len(nodes.offsets))
    next_page = np.searchsorted(used, used + (PAGE - PAGE_HEADER), "right") - 1
    starts = [0]
    while (start := next_page.item(starts[-1])) < len(used) - 1:
        starts.append(start)
    return starts
