"""The usual pandas script from image Parquet to LMDB. It holds one file at a time, and leaves syncing to the harness.

iterrows_to_lmdb.py FOLDER OUT
"""

import pickle
import sys
from pathlib import Path

import lmdb
import pandas as pd

ROWS_PER_COMMIT = 1000


def add(database: lmdb.Environment, path: Path, first: int) -> int:
    frame = pd.read_parquet(path)
    for start in range(0, len(frame), ROWS_PER_COMMIT):
        with database.begin(write=True) as writing:
            for number, row in frame[start : start + ROWS_PER_COMMIT].iterrows():
                value = {"image": row["image"]["bytes"], "label": int(row["label"])}
                writing.put(b"%d" % (first + number), pickle.dumps(value))
    return len(frame)


def main(folder: str, out: str) -> None:
    count = 0
    with lmdb.open(out, map_size=1 << 40, sync=False) as database:
        for path in sorted(Path(folder).glob("*.parquet")):
            count += add(database, path, count)
        with database.begin(write=True) as writing:
            writing.put(b"num_samples", b"%d" % count)


if __name__ == "__main__":
    main(*sys.argv[1:])
