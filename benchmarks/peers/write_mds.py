"""Mosaic's MDSWriter, with no hashes and no compression, on arrays that are in memory before the clock starts.

write_mds.py ARRAYS.npz OUT SHARD_BYTES
"""

import importlib.util
import json
import sys
import time

import numpy as np


def main(source: str, out: str, shard_bytes: int) -> None:
    # The package's top-level module imports torchvision, so it is not run.
    spec = importlib.util.find_spec("streaming")
    assert spec
    sys.modules["streaming"] = importlib.util.module_from_spec(spec)
    from streaming.base import MDSWriter  # type: ignore[import-not-found, unused-ignore]

    arrays = dict(np.load(source))
    columns = {name: f"ndarray:{array.dtype}:{array.shape[1]}" for name, array in arrays.items()}
    start = time.perf_counter()
    with MDSWriter(out=out, columns=columns, size_limit=shard_bytes) as writer:
        for row in zip(*arrays.values(), strict=True):
            writer.write(dict(zip(arrays, row, strict=True)))
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
