"""Read data sets with the trainers' own readers. Runs in their environment, and knows nothing of Shardsmith.

Usage: read_with_peers.py JOBS.json RESULTS.pickle, where a job is a name and [format, options, data set].
"""

import importlib.util
import json
import pickle
import sys
import traceback
from pathlib import Path

import numpy as np

BLOCK_SIZE = 16


def read_npz(root, options):
    return [dict(np.load(path)) for path in sorted(root.glob("train/npz/*"))]


def read_lmdb(root, options):
    import lmdb
    import msgpack

    load = {"raw": bytes, "msgpack": msgpack.unpackb, "pickle": pickle.loads}[options["value"]]
    records = []
    for path in sorted(root.glob("train/lmdb/*")):
        with lmdb.open(str(path), subdir=False, readonly=True, lock=False) as database, database.begin() as reading:
            records += [load(reading.get(b"%d" % number)) for number in range(int(reading.get(b"num_samples")))]
    return records


def read_mds(root, options):
    # The package's top-level module imports torchvision, so it is not run.
    if "streaming" not in sys.modules:
        sys.modules["streaming"] = importlib.util.module_from_spec(importlib.util.find_spec("streaming"))
    from streaming.base import StreamingDataset

    data = StreamingDataset(local=str(root / "train/mds"), batch_size=1, shuffle=False, validate_hash="sha256")
    return [data[number] for number in range(len(data))]


def read_litdata(root, options):
    from litdata import StreamingDataset, TokensLoader

    loader = TokensLoader(BLOCK_SIZE) if options["loader"] == "tokens" else None
    return list(StreamingDataset(str(root / "train/litdata"), item_loader=loader))


def read_megatron(root, options):
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    records = []
    for prefix in (root / "train/megatron-prefixes.txt").read_text().split():
        data = IndexedDataset(str(root / prefix))
        assert data.document_indices.tolist() == list(range(len(data) + 1))
        records += [data[number].copy() for number in range(len(data))]
    return records


def read_parquet(root, options):
    from datasets import load_dataset

    return load_dataset("parquet", data_dir=str(root / "train/parquet"), split="train").to_list()


def plain(value):
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, memoryview):
        return bytes(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def main(jobs, results):
    found = {}
    for name, (format, options, root) in json.loads(Path(jobs).read_text()).items():
        try:
            found[name] = plain(globals()[f"read_{format}"](Path(root), options))
        except Exception:
            found[name] = traceback.format_exc()
    Path(results).write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
