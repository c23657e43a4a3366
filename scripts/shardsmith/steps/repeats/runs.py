"""Sorted runs whose columns are all 64-bit numbers, as NumPy arrays."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.engine import sorted_runs

RUN_BYTES = 16_000_000
"""Matching a run takes several times its size in temporary arrays."""

Column = NDArray[np.uint64]


def block_of(*columns: NDArray[Any]) -> pa.RecordBatch:
    """Return a block of these columns, the first of which is the key."""
    values = [arrays.of_numbers(np.ascontiguousarray(column, np.uint64)) for column in columns]
    return pa.record_batch(values, names=["key", *_schema(len(columns)).names])


def columns_of(block: pa.RecordBatch) -> list[Column]:
    return list(map(arrays.numbers, block.columns))


def write(runs: Iterable[pa.RecordBatch], width: int, target: Path) -> None:
    """`width` is the number of columns, with the key."""
    sorted_runs.write(runs, _schema(width), target)


def write_sorted(blocks: Iterable[pa.RecordBatch], width: int, target: Path) -> None:
    """Sort the blocks into runs, and write those."""
    write(map(sorted_runs.by_key, sorted_runs.in_runs(blocks, RUN_BYTES)), width, target)


def in_ranges(paths: list[Path], bucket: int, buckets: int) -> Iterator[list[Column]]:
    """Yield a bucket's rows in the stable order of their keys, a range at a time. A last column numbers their files."""
    for low, high in sorted_runs.ranges(paths, bucket, buckets, RUN_BYTES):
        found = [sorted_runs.read(path, low, high) for path in paths]
        files = np.repeat(np.arange(len(found), dtype=np.uint64), list(map(len, found)))
        columns = [*columns_of(pa.concat_batches(found)), files]
        order = np.argsort(columns[0], kind="stable")
        yield [column[order] for column in columns]


def read(paths: Sequence[Path], low: int, high: int) -> list[Column]:
    """Return the rows of all files with `low <= key < high`, in no order."""
    return columns_of(pa.concat_batches([sorted_runs.read(path, low, high) for path in paths]))


def groups(keys: Column) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each group of equal keys starts among sorted ones, and its size."""
    is_first = np.ones(len(keys), np.bool_)
    is_first[1:] = keys[1:] != keys[:-1]
    firsts = np.flatnonzero(is_first)
    return firsts, np.diff(firsts, append=len(keys))


def _schema(width: int) -> pa.Schema:
    return pa.schema({str(number): pa.uint64() for number in range(1, width)})
