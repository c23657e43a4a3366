"""Files of sorted runs, from which a job takes one range of keys without reading the rest.

A file is Arrow IPC. Each of its batches is a run: records in the order of the first column, a 64-bit key.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.blocks import take

RUN_BYTES = 48_000_000
"""About the most that is sorted at a time."""
KEYS = 1 << 64

_PIECE_BYTES = 1_000_000
_KEY = pa.field("key", pa.uint64())


def keyed(keys: NDArray[np.uint64], block: pa.RecordBatch) -> pa.RecordBatch:
    return block.add_column(0, _KEY, pa.array(keys))


def in_runs(blocks: Iterable[pa.RecordBatch], run_bytes: int | None = None) -> Iterator[pa.RecordBatch]:
    """Joins blocks up to the size of a run."""
    held, size = [], 0
    for block in blocks:
        held.append(block)
        size += block.nbytes
        if size >= (run_bytes or RUN_BYTES):
            run, held, size = pa.concat_batches(held), [], 0
            yield run
    if held:
        yield pa.concat_batches(held)


def by_key(block: pa.RecordBatch) -> pa.RecordBatch:
    return pa.concat_batches([take(block, piece) for piece in key_order(block)])


def key_order(block: pa.RecordBatch) -> list[NDArray[np.intp]]:
    """The rows by key, in pieces to take one at a time: Arrow needs an index of 8 bytes for each item of most lists."""
    order = stable_order(arrays.numbers(block[0]))
    return np.array_split(order, max(1, min(len(order), block.nbytes // _PIECE_BYTES)))


def stable_order(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """As a stable `argsort`. NumPy's other sort is several times as fast, so only the ties are sorted in that way."""
    order = np.argsort(keys)
    is_tie = np.zeros(len(keys) + 1, np.bool_)
    is_tie[1:-1] = np.diff(keys[order]) == 0
    places = np.flatnonzero(is_tie[1:] | is_tie[:-1])
    rows = np.sort(order[places])
    order[places] = rows[np.argsort(keys[rows], kind="stable")]
    return order


def write(runs: Iterable[pa.RecordBatch], schema: pa.Schema, target: Path) -> None:
    """`schema` is that of the records without their key."""
    with pa.OSFile(bytes(target), "wb") as file, pa.ipc.new_file(file, schema.insert(0, _KEY)) as writer:
        for run in runs:
            writer.write_batch(run)


def schema_of(path: Path) -> pa.Schema:
    with pa.memory_map(bytes(path)) as file:
        return pa.ipc.open_file(file).schema.remove(0)


def bounds(bucket: int, buckets: int) -> tuple[int, int]:
    return KEYS * bucket // buckets, KEYS * (bucket + 1) // buckets


def ranges(paths: list[Path], bucket: int, buckets: int, run_bytes: int | None = None) -> Iterator[tuple[int, int]]:
    """A bucket's keys in ranges that hold about a run each, given that the keys are spread evenly."""
    steps = sum(path.stat().st_size for path in paths) // (buckets * (run_bytes or RUN_BYTES)) + 1
    low, high = bounds(bucket, buckets)
    return pairwise(low + (high - low) * step // steps for step in range(steps + 1))


def read(path: Path, low: int, high: int) -> pa.RecordBatch:
    """The records with `low <= key < high`, run after run. They are copied, so that the file is no longer mapped."""
    with pa.memory_map(bytes(path)) as file:
        reader = pa.ipc.open_file(file)
        empty = pa.RecordBatch.from_arrays([pa.nulls(0, type) for type in reader.schema.types], schema=reader.schema)
        return pa.concat_batches([empty, *_within(reader, low, high)])


def slices(path: Path, low: int, high: int) -> Iterator[pa.RecordBatch]:
    """The same records, a run at a time. The file stays mapped for as long as any of them is held."""
    with pa.memory_map(bytes(path)) as file:
        yield from _within(pa.ipc.open_file(file), low, high)


def _within(reader: pa.ipc.RecordBatchFileReader, low: int, high: int) -> Iterator[pa.RecordBatch]:
    for run in map(reader.get_batch, range(reader.num_record_batches)):
        keys = run[0].to_numpy()
        start, stop = keys.searchsorted(np.uint64(low)), keys.searchsorted(np.uint64(high - 1), "right")
        yield run.slice(start, stop - start)


def each(path: Path) -> Iterator[pa.RecordBatch]:
    """All runs. They are read rather than mapped, or all that has been read would stay in the job's memory."""
    with pa.OSFile(bytes(path)) as file:
        reader = pa.ipc.open_file(file)
        yield from map(reader.get_batch, range(reader.num_record_batches))
