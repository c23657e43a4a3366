"""litdata.optimize with two workers, over the row groups of a Parquet file.

    optimize_strings.py STRINGS.parquet OUT

The clock starts after the imports, and the workers are forked, so that start-up does not weigh on a short run.
"""

import json
import sys
import time
from collections.abc import Iterator
from functools import partial

import pyarrow.parquet as pq
from litdata import optimize  # type: ignore[import-not-found, unused-ignore]


def strings(source: str, group: int) -> Iterator[str]:
    yield from pq.ParquetFile(source).read_row_group(group, use_threads=False)["text"].to_pylist()


def main(source: str, out: str) -> None:
    start = time.perf_counter()
    groups = list(range(pq.read_metadata(source).num_row_groups))
    optimize(partial(strings, source), groups, output_dir=out, chunk_bytes="64MB", num_workers=2, start_method="fork")
    print("\n" + json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
