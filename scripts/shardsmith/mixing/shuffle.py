"""A uniform shuffle in two passes: every record gets a random key, and the data set is in the order of the keys."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith.mixing import runs


def scatter(blocks: Iterable[pa.RecordBatch], schema: pa.Schema, seed: int, target: Path) -> None:
    generator = np.random.PCG64(seed)  # its raw output is the same in every NumPy
    keyed = (runs.keyed(np.asarray(generator.random_raw(len(block)), np.uint64), block) for block in blocks)
    runs.write(map(runs.by_key, runs.in_runs(keyed)), schema, target)


def gather(paths: list[Path], bucket: int, buckets: int) -> Iterator[pa.RecordBatch]:
    for low, high in runs.ranges(paths, bucket, buckets):
        yield runs.by_key(pa.concat_batches([runs.read(path, low, high) for path in paths])).remove_column(0)
