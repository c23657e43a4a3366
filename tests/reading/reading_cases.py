"""Data sets whose records tell their own numbers."""

import os

import numpy as np
import pyarrow as pa
import pytest

from shardsmith import formats
from shardsmith.core.counts import Counts
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.publish import publish
from shardsmith.dataset.shards import pack, pack_merged

VARIANTS = {
    **{name: {name: {}} for name in formats.NAMES if not formats.merges(name, {})},
    "npz-compressed": {"npz": {"compress": True}},
    "mds-zstd": {"mds": {"compression": "zstd"}},
    "lmdb-msgpack": {"lmdb": {"value": "msgpack"}},
    "litdata-records": {"litdata": {"loader": "records"}},
}


def numbered(count, longest=12):
    """Record `i` is the id `i`, repeated a few times."""
    lengths = np.random.default_rng(count).integers(1, longest, count)
    ids = np.repeat(np.arange(count, dtype="uint16"), lengths)
    return pa.record_batch({"tokens": pa.LargeListArray.from_arrays(np.r_[0, lengths.cumsum()], ids)})


def store(output, block, chosen, sizes, sources=None):
    """A shard per size."""
    parts, bounds = [], np.r_[0, np.cumsum(sizes)]
    assert bounds[-1] == len(block)
    merging = [name for name in chosen if formats.merges(name, chosen[name])]
    merged = {name: pack_merged([block], block.schema, name, chosen[name], output, "train") for name in merging}
    for number, size in enumerate(sizes):
        own = block.slice(bounds[number], size)
        shards = {
            name: pack([own], own.schema, name, chosen[name], output, "train", f"p{number}", "")
            for name in chosen
            if name not in merged
        }
        source = sources[number] if sources else "web"
        parts.append(PackedPart("train", source, Counts(size), Size(size, 0), shards))
    publish(output, parts, block.schema, chosen, {}, {"train": merged})
    return output


def numbers(records):
    return [int(record["tokens"][0]) for record in records]


def batch_numbers(batches):
    return [[int(ids[0]) for ids in batch["tokens"]] for batch in batches]


def require_torch():
    try:
        import torch
    except ImportError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PyTorch is not installed")
    return torch
