"""A uniform shuffle in two passes: every record gets a random key, and the data set is in the order of the keys."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.core.blocks import take
from shardsmith.core.column_names import PART
from shardsmith.engine import sorted_runs


def scatter(blocks: Iterable[pa.RecordBatch], schema: pa.Schema, seed: int, target: Path) -> None:
    generator = np.random.PCG64(seed)  # its raw output is the same in every NumPy
    keyed = (sorted_runs.keyed(np.asarray(generator.random_raw(len(block)), np.uint64), block) for block in blocks)
    sorted_runs.write(map(sorted_runs.by_key, sorted_runs.in_runs(keyed)), schema, target)


def gathered_schema(path: Path) -> pa.Schema:
    return sorted_runs.schema_of(path).append(pa.field(PART, pa.uint32()))


def gather(paths: list[Path], bucket: int, buckets: int) -> Iterator[pa.RecordBatch]:
    """The records of one range of the keys. Each has the place in `paths` of the file that it is from."""
    places = np.arange(len(paths), dtype=np.uint32)
    # A small range reuses its memory, but each range opens every file.
    range_bytes = min(sorted_runs.RUN_BYTES, 1_000_000 * max(8, len(paths)))
    for low, high in sorted_runs.ranges(paths, bucket, buckets, range_bytes):
        found = [sorted_runs.read(path, low, high) for path in paths]
        parts, block = np.repeat(places, list(map(len, found))), pa.concat_batches(found)
        del found
        for piece in sorted_runs.key_order(block):
            yield take(block.remove_column(0), piece).append_column(PART, arrays.of_numbers(parts[piece]))
        del block
