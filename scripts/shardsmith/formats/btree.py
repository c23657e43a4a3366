"""Lay out an LMDB 0.9 data file whose keys are b"0", b"1", … and b"num_samples".

Inserting through the library would leave leaves half empty, because the keys do not arrive in byte order (b"10" sorts
before b"2"), and would put the machine's page size, free pages and stale memory in the file. Here each page is written
once: two meta pages, the large values as they arrive, full leaves in key order, and the branches above them.
"""

import struct
from array import array
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.arrays import copy_runs, joined_bytes, new_bytes, running
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import rows
from shardsmith.formats.base import Draft
from shardsmith.formats.disk import Spool, abandon, sha256_of_draft
from shardsmith.formats.rows import Rows

COUNT_KEY = b"num_samples"
MAX_KEY, MAX_VALUE = 12, 2**32 - 1

PAGE, PAGE_HEADER, NODE_HEADER, _POINTER, _PAGE_NUMBER = 4096, 16, 8, 2, 8
_MAX_NODE = (PAGE - PAGE_HEADER) // 2 - _POINTER
_BRANCH, _LEAF, _OVERFLOW, _META = 1, 2, 4, 8
MAGIC, _DATA_VERSION, _INTEGER_KEYS, _NO_PAGE = 0xBEEFC0DE, 1, 8, 2**64 - 1
_WINDOW = 8192
"""About how many nodes are sorted at a time."""
_FANOUT = (PAGE - PAGE_HEADER) // (NODE_HEADER + MAX_KEY + _POINTER)
"""Children of a branch."""


class _Nodes(NamedTuple):
    """Nodes in key order, each anywhere in `data`."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int64]
    sizes: NDArray[np.int64]


class TreeFile:
    """A second thread writes each stretch of pages while the next one is laid out."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "lmdb"
        self._file = self._path.open("xb")
        self._thread = ThreadPoolExecutor(1)
        self._written = self._thread.submit(self._file.write, bytes(2 * PAGE))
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
        """A node has a header, its key, and its value or the number of the value's first page. Its size is even."""
        starts, sizes = values.offsets[:-1], values.sizes
        count, head_size = len(sizes), NODE_HEADER + digits
        large = head_size + sizes > _MAX_NODE
        heads = np.empty((count, head_size), np.uint8)
        heads[:, :NODE_HEADER].view("<i8")[:, 0] = sizes | large.astype(np.int64) << 32 | digits << 48
        heads[:, NODE_HEADER:] = rows.digits(np.arange(self._count, self._count + count), digits)

        offsets = running(head_size + np.where(large, _PAGE_NUMBER, sizes) + 1 & ~1)
        data, places = new_bytes(int(offsets[-1])), offsets[:-1] + head_size
        data[offsets[1:] - 1] = 0
        _copy_rows(heads, data, offsets[:-1])
        copy_runs(values.data, starts, np.where(large, 0, sizes), data, places)
        if large.any():
            first_pages = self._write_overflow(values.data, starts[large], sizes[large])
            _copy_rows(first_pages.astype("<i8")[:, None].view(np.uint8), data, places[large])
        return Rows(data, offsets)

    def _write_overflow(
        self, data: NDArray[np.uint8], starts: NDArray[np.int64], sizes: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        """Give each of these values pages of its own. Returns each value's first page."""
        bounds = running(-(-(PAGE_HEADER + sizes) // PAGE))
        pages, firsts = new_bytes(int(bounds[-1]) * PAGE).reshape(-1, PAGE), bounds[:-1]
        pages[bounds[1:] - 1] = 0
        numbers, headers = self._pages + firsts, pages.view("<i8")
        headers[firsts, 0], headers[firsts, 1] = numbers, _OVERFLOW << 16 | np.diff(bounds) << 32
        copy_runs(data, starts, sizes, pages.reshape(-1), firsts * PAGE + PAGE_HEADER)
        self._write(pages)
        return numbers

    def _write(self, pages: NDArray[np.uint8]) -> None:
        self._written.result()
        self._written = self._thread.submit(self._file.write, pages.reshape(-1).data)
        self._pages += len(pages)

    def finish(self) -> Draft:
        first_leaf = self._pages
        first_keys = self._write_leaves()
        first_branch, depth = self._pages, 1
        while len(first_keys) > 1:
            first_keys = self._write_branches(first_keys)
            depth += 1
        pages = (self._pages - first_branch, first_branch - first_leaf, first_leaf - 2)
        tree = struct.pack("<IHH5Q", 0, 0, depth, *pages, self._count + 1, self._pages - 1)
        self._written.result()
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

    def _in_key_order(self) -> Iterator[tuple[NDArray[np.int64], _Nodes]]:
        """Record numbers and their nodes. Keys sort as their numbers do once padded with zeros, the shorter first."""
        width = len(str(self._count - 1))
        for low in range(0, 10**width, _WINDOW):
            numbers, padded, sizes, data = [], [], [], []
            for digits in range(1, width + 1):
                scale = 10 ** (width - digits)
                start = max(-(-low // scale), 10 ** (digits - 1) if digits > 1 else 0)
                stop = min(-(-(low + _WINDOW) // scale), 10**digits, self._count)
                if start < stop:
                    sizes.append(self._spool.take(("sizes", digits), 2 * (stop - start)).view("<u2"))
                    data.append(self._spool.take(("nodes", digits), int(sizes[-1].sum())))
                    numbers.append(np.arange(start, stop))
                    padded.append(numbers[-1] * scale)
            if numbers:
                order, offsets = np.argsort(np.concatenate(padded), kind="stable"), running(np.concatenate(sizes))
                yield (
                    np.concatenate(numbers)[order],
                    _Nodes(joined_bytes(data), offsets[order], np.diff(offsets)[order]),
                )
        yield np.array([-1]), _count_node(self._count)

    def _write_leaves(self) -> "array[int]":
        """Returns the first key of each leaf: a record's number, or -1 for COUNT_KEY."""
        first_keys = array("q")
        numbers = np.empty(0, np.int64)
        nodes = _Nodes(new_bytes(0), numbers, numbers)
        for more_numbers, more_nodes in self._in_key_order():
            numbers, nodes = np.concatenate([numbers, more_numbers]), _followed(nodes, more_nodes)
            starts = _page_starts(nodes.sizes)
            self._write(_pages_of(nodes, starts, _LEAF, self._pages))
            first_keys.extend(numbers[starts[:-1]].tolist())
            # The last page may have room for nodes that are yet to come.
            numbers, nodes = (
                numbers[starts[-1] :],
                _Nodes(nodes.data, nodes.starts[starts[-1] :], nodes.sizes[starts[-1] :]),
            )
        self._write(_pages_of(nodes, [0, len(numbers)], _LEAF, self._pages))
        first_keys.append(int(numbers[0]))
        return first_keys

    def _write_branches(self, child_keys: "array[int]") -> "array[int]":
        """Write a level above the pages that were written last, and return its first keys."""
        children, first_child = len(child_keys), self._pages - len(child_keys)
        branches = -(-children // _FANOUT)
        # Shared out evenly, since LMDB does not accept a branch with a single child.
        bounds = [children * branch // branches for branch in range(branches + 1)]
        for first in range(0, branches, _WINDOW // _FANOUT):
            own = bounds[first : first + _WINDOW // _FANOUT + 1]
            firsts = [bound - own[0] for bound in own]
            nodes = _branch_nodes(np.array(child_keys[own[0] : own[-1]]), first_child + own[0], firsts[:-1])
            self._write(_pages_of(nodes, firsts, _BRANCH, self._pages))
        return array("q", (child_keys[start] for start in bounds[:-1]))

    def close(self) -> None:
        self._thread.shutdown()
        self._spool.close()
        abandon(self._file)


def _count_node(count: int) -> _Nodes:
    value = b"%d" % count
    node = struct.pack("<IHH", len(value), 0, len(COUNT_KEY)) + COUNT_KEY + value
    return _Nodes(np.frombuffer(node + b"\0", np.uint8), np.array([0]), np.array([len(node) + 1 & ~1]))


def _branch_nodes(numbers: NDArray[np.int64], first_child: int, firsts: list[int]) -> _Nodes:
    """A node has its child's page and first key. The nodes in `firsts` start a branch, and leave the key out."""
    table = np.zeros(len(numbers), [("header", "<i8"), ("key", f"S{MAX_KEY}")])
    table["key"] = numbers
    table["key"][numbers < 0] = COUNT_KEY
    table["key"][firsts] = b""
    key_sizes = np.char.str_len(table["key"])
    table["header"] = np.arange(first_child, first_child + len(table)) | key_sizes << 48
    return _Nodes(table.view(np.uint8), np.arange(len(table)) * table.itemsize, NODE_HEADER + key_sizes + 1 & ~1)


def _followed(few: _Nodes, more: _Nodes) -> _Nodes:
    """The nodes of both. What else the data of `few` holds is left behind."""
    offsets = running(few.sizes)
    data = new_bytes(int(offsets[-1]) + len(more.data))
    copy_runs(*few, data, offsets[:-1])
    data[offsets[-1] :] = more.data
    return _Nodes(data, np.append(offsets[:-1], more.starts + offsets[-1]), np.append(few.sizes, more.sizes))


def _page_starts(sizes: NDArray[np.int64]) -> list[int]:
    """The first node of each page, where every page takes as many as fit."""
    used = running(sizes + _POINTER)
    next_page = np.searchsorted(used, used + (PAGE - PAGE_HEADER), "right") - 1
    starts = [0]
    while (start := next_page.item(starts[-1])) < len(sizes):
        starts.append(start)
    return starts


def _pages_of(nodes: _Nodes, bounds: list[int], kind: int, first_page: int) -> NDArray[np.uint8]:
    """A page has its header, a pointer to each node, a gap, and the nodes up against its end."""
    firsts, counts = np.array(bounds[:-1], np.int64), np.diff(bounds)
    starts, sizes = nodes.starts[: bounds[-1]], nodes.sizes[: bounds[-1]]
    offsets, page = running(sizes), np.repeat(np.arange(len(counts)), counts)
    edges = offsets[bounds]
    pointers = PAGE - (edges[page + 1] - offsets[:-1])

    pages = new_bytes(len(counts) * PAGE).reshape(-1, PAGE)
    pages[:] = 0
    words = pages.view("<u2")
    pages.view("<u8")[:, 0] = np.arange(first_page, first_page + len(counts))
    words[:, 5], words[:, 6], words[:, 7] = kind, PAGE_HEADER + _POINTER * counts, PAGE - np.diff(edges)
    words[page, PAGE_HEADER // 2 + np.arange(len(page)) - firsts[page]] = pointers
    copy_runs(nodes.data, starts, sizes, pages.reshape(-1), page * PAGE + pointers)
    return pages


def _copy_rows(table: NDArray[np.uint8], target: NDArray[np.uint8], places: NDArray[np.int64]) -> None:
    count, width = table.shape
    copy_runs(table.reshape(-1), np.arange(count) * width, np.full(count, width), target, places)
