"""Rows to LMDB with py-lmdb's `putmulti`. It does not sync, which the harness does once at the end.

    putmulti.py ROWS.npz OUT MODE

sorted     py-lmdb at its fastest: one call that appends in key order, which needs all values at hand.
writemap   the same through a writable mapping.
streaming  the job that our writer does: blocks in record order, and then the SHA-256 of the file.
"""

import hashlib
import json
import os
import sys
import time

import lmdb
import numpy as np

BLOCK_BYTES = 8 << 20


def main(source: str, out: str, mode: str) -> None:
    rows = np.load(source)["tokens"]
    start = time.perf_counter()
    flat, size, numbers = rows.data.cast("B"), rows[0].nbytes, range(len(rows))
    streams, step = mode == "streaming", BLOCK_BYTES // size
    blocks = [numbers[first : first + step] for first in numbers[::step]] if streams else [sorted(numbers, key=str)]
    room = 4 * rows.nbytes + (1 << 24)
    with lmdb.open(out, map_size=room, sync=False, meminit=streams, writemap=mode == "writemap") as database:
        for block in blocks:
            with database.begin(write=True) as writing:
                items = ((b"%d" % number, flat[number * size : (number + 1) * size]) for number in block)
                writing.cursor().putmulti(items, append=not streams)
        with database.begin(write=True) as writing:
            writing.put(b"num_samples", b"%d" % len(rows))
    if streams:
        with open(f"{out}/data.mdb", "rb") as file:
            hashlib.file_digest(file, "sha256")
    print(json.dumps({"seconds": time.perf_counter() - start, "bytes": os.path.getsize(f"{out}/data.mdb")}))


if __name__ == "__main__":
    main(*sys.argv[1:])
