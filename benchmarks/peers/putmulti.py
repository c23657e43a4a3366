"""py-lmdb at its fastest: one `putmulti` that appends in key order, in one transaction, with no wait for the disk.

putmulti.py ROWS.npz OUT [--writemap]
"""

import json
import sys
import time

import lmdb
import numpy as np


def main(source: str, out: str, writemap: bool) -> None:
    rows = np.load(source)["tokens"]
    start = time.perf_counter()
    flat, size = rows.data.cast("B"), rows[0].nbytes
    order = sorted(range(len(rows)), key=str)
    items = ((b"%d" % number, flat[number * size : (number + 1) * size]) for number in order)
    room = 3 * rows.nbytes + (1 << 24)
    with (
        lmdb.open(out, map_size=room, sync=False, meminit=False, writemap=writemap) as db,
        db.begin(write=True) as writing,
    ):
        writing.cursor().putmulti(items, append=True)
        writing.put(b"num_samples", b"%d" % len(rows))
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:] == ["--writemap"])
