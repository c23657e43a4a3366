"""Read data sets with the trainers' own readers. Runs in their environment, and knows nothing of Shardsmith.

Usage: read_with_peers.py JOBS.json RESULTS.pickle, where a job is a name and [format, options, data set].
"""

import importlib.util
import json
import pickle
import shutil
import sys
import tempfile
import traceback
from pathlib import Path
from types import SimpleNamespace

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

    folders = {"local": str(root / "train/mds")}
    if options.get("compression"):
        folders = {"remote": folders["local"], "local": tempfile.mkdtemp()}
    data = StreamingDataset(**folders, batch_size=1, shuffle=False, validate_hash="sha256")
    return [data[number] for number in range(len(data))]


def read_litdata(root, options):
    from litdata import StreamingDataset, TokensLoader

    loader = TokensLoader(BLOCK_SIZE) if options["loader"] == "tokens" else None
    folder = "local:" * bool(options.get("compression")) + str(root / "train/litdata")
    return list(StreamingDataset(folder, item_loader=loader))


def read_megatron(root, options):
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    records = []
    for prefix in (root / "train/megatron-prefixes.txt").read_text().split():
        data = IndexedDataset(str(root / prefix))
        assert data.document_indices.tolist() == list(range(len(data) + 1))
        records += [data[number].copy() for number in range(len(data))]
    return records


def read_gpt_dataset(root, options):
    """The samples of a training run, as Megatron builds them from `--data-path`."""
    from megatron.core.datasets.blended_megatron_dataset_builder import BlendedMegatronDatasetBuilder
    from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig

    prefixes = [str(root / prefix) for prefix in (root / "train/megatron-prefixes.txt").read_text().split()]
    config = GPTDatasetConfig(
        random_seed=0,
        sequence_length=BLOCK_SIZE,
        blend=(prefixes, None),
        split="1,0,0",
        tokenizer=SimpleNamespace(vocab_size=1 << 16, eod=0, unique_identifiers={"name": "none"}),
        reset_position_ids=False,
        reset_attention_mask=False,
        eod_mask_loss=False,
    )
    data, _, _ = BlendedMegatronDatasetBuilder(GPTDataset, [options["samples"], 0, 0], lambda: True, config).build()
    return [data[number]["tokens"].tolist() for number in range(len(data))]


def read_webdataset(root, options):
    from webdataset import WebDataset

    files = [str(path) for path in sorted(root.glob("train/webdataset/*.tar"))]
    return list(WebDataset(files, shardshuffle=False).decode())


def read_webdataset_by_datasets(root, options):
    from datasets import load_dataset

    return load_dataset("webdataset", data_dir=str(root / "train/webdataset"), split="train").to_list()


def read_parquet(root, options):
    from datasets import load_dataset

    return load_dataset("parquet", data_dir=str(root / "train/parquet"), split="train").to_list()


def read_arrow(root, options):
    return read_dataset_dict(root, options)["train"]


def read_dataset_dict(root, options):
    from datasets import load_from_disk

    return {split: data.to_list() for split, data in load_from_disk(str(root)).items()}


def read_mapped_again(root, options):
    """Map a data set, put the files of a later one in its place, and map that. `datasets` caches what it has mapped."""
    from datasets import load_from_disk

    def mapped():
        return load_from_disk(str(root))["train"].map(dict).to_list()

    mapped()
    shutil.copytree(options["later"], root, dirs_exist_ok=True)
    return mapped()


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
