"""Exact copies across the corpus: each part's hashes are sorted, and a job compares one range of them in all parts.

A run takes 20 bytes a document on disk. Hashing holds 13 bytes for each document of its part and one run, and comparing
holds one run, or about four times that while it sorts. So shorter documents give a job more slices, not larger ones.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.blocks import ORIGIN_TYPE, origins
from shardsmith.core.column_names import ORIGIN
from shardsmith.engine import digests, sorted_runs
from shardsmith.engine.drops import ENTRY, Entries

MARKS = np.dtype([("draw", "<u4"), ("first", "<u4")])
"""For each record of a part, by its origin: its draw for validation, and the origin of its first copy in its run."""

_HASHES = pa.schema({"rest": pa.uint64(), "origin": ORIGIN_TYPE})
_COPIES = pa.schema({"origin": ORIGIN_TYPE, "other_part": pa.uint32(), "other_origin": ORIGIN_TYPE})


def hash_part(blocks: Iterable[pa.RecordBatch], hashes: Path, marks: Path) -> None:
    """A run holds a hash once, so a document that fills the corpus does not overload its range."""
    draws: list[tuple[NDArray[np.uint32], NDArray[np.uint32]]] = []
    firsts: list[tuple[NDArray[np.uint32], NDArray[np.uint32]]] = []

    def hashed() -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            halves = digests.of_records(block)
            draws.append((origins(block), digests.draws(halves)))
            yield sorted_runs.keyed(halves[:, 0], pa.record_batch([halves[:, 1], block[ORIGIN]], schema=_HASHES))

    def distinct(run: pa.RecordBatch) -> pa.RecordBatch:
        order, first = _sorted(run)
        numbers = run["origin"].to_numpy()
        firsts.append((numbers[order], numbers[first]))
        return run.take(order[order == first])

    sorted_runs.write(map(distinct, sorted_runs.in_runs(hashed())), _HASHES, hashes)
    table = np.zeros(max((int(numbers.max()) + 1 for numbers, _ in draws), default=0), MARKS)
    table["first"] = np.arange(len(table))  # A record that was not hashed is no copy.
    for numbers, values in draws:
        table["draw"][numbers] = values
    for numbers, values in firsts:
        table["first"][numbers] = values
    with marks.open("wb") as file:
        np.save(file, table)


def find_copies(paths: list[Path], bucket: int, buckets: int, target: Path, protected: int | None = None) -> None:
    """Write each copy with the first record that has its hash, keyed by the number of the copy's part.

    With `protected`, only copies of the records of that many first parts count, and only in the other parts.
    """

    def copies() -> Iterator[pa.RecordBatch]:
        for low, high in sorted_runs.ranges(paths, bucket, buckets):
            found = [sorted_runs.read(path, low, high) for path in paths]
            parts = np.repeat(np.arange(len(found), dtype=np.uint32), list(map(len, found)))
            hashes = pa.concat_batches(found)
            order, first = _sorted(hashes)
            is_copy = order != first if protected is None else (parts[first] < protected) & (parts[order] >= protected)
            later, earlier, numbers = order[is_copy], first[is_copy], arrays.numbers(hashes["origin"])
            columns = list(map(arrays.of_numbers, [numbers[later], parts[earlier], numbers[earlier]]))
            yield sorted_runs.keyed(parts[later].astype(np.uint64), pa.record_batch(columns, schema=_COPIES))

    sorted_runs.write(map(sorted_runs.by_key, sorted_runs.in_runs(copies())), _COPIES, target)


def copies_in(paths: list[Path], part: int) -> Entries:
    """Return the copies in one part by their origins, from the files that `find_copies` has written."""
    block = pa.concat_batches([sorted_runs.read(path, part, part + 1) for path in paths])
    entries = np.zeros(len(block), ENTRY)
    for name, column in zip(("record", "other_part", "other_origin"), _COPIES.names, strict=True):
        entries[name] = arrays.numbers(block[column])
    return entries[np.argsort(entries["record"])]


def _sorted(hashes: pa.RecordBatch) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows in the stable order of their hashes, and beside each the first row that has its hash."""
    keys, rests = hashes["key"].to_numpy(), hashes["rest"].to_numpy()
    order = np.lexsort((rests, keys))
    keys, rests = keys[order], rests[order]
    is_copy = np.zeros(len(order), np.bool_)
    is_copy[1:] = (keys[1:] == keys[:-1]) & (rests[1:] == rests[:-1])
    return order, order[np.maximum.accumulate(np.arange(len(order)) * ~is_copy)]
