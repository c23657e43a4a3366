"""A uniform shuffle in two passes: every record gets a random key, and the data set is in the order of the keys."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.corpus import runs


def scatter(blocks: Iterable[pa.RecordBatch], schema: pa.Schema, seed: int, target: Path) -> None:
    generator = np.random.PCG64(seed)  # its raw output is the same in every NumPy
    keyed = (runs.keyed(np.asarray(generator.random_raw(len(block)), np.uint64), block) for block in blocks)
    runs.write(map(runs.by_key, runs.in_runs(keyed)), schema, target)


def gather(paths: list[Path], bucket: int, buckets: int) -> Iterator[tuple[pa.RecordBatch, NDArray[Any]]]:
    """Blocks, and for each record the place in `paths` of the file that it is from."""
    places = np.arange(len(paths), dtype=np.min_scalar_type(len(paths)))
    for low, high in runs.ranges(paths, bucket, buckets):
        found = [runs.read(path, low, high) for path in paths]
        origins, block = np.repeat(places, list(map(len, found))), pa.concat_batches(found)
        del found
        for piece in runs.key_order(block):
            yield block.remove_column(0).take(piece), origins[piece]
        del block


def taken(seed: int, records: int, bucket: int, buckets: int) -> NDArray[np.intp]:
    """Which of the records that were scattered with this seed a bucket gets, in the order that it gets them."""
    keys = np.asarray(np.random.PCG64(seed).random_raw(records), np.uint64)
    low, high = runs.bounds(bucket, buckets)
    own = np.flatnonzero((keys >= np.uint64(low)) & (keys <= np.uint64(high - 1)))
    return own[np.argsort(keys[own], kind="stable")]
