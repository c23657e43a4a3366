from itertools import islice

import numpy as np
import pyarrow as pa
import pytest
from reading_cases import VARIANTS, store

import shardsmith
from shardsmith import ShardsmithError

LENGTHS = [0, 3, 0, 0, 40, 1, 1, 1, 0, 0, 0, 2, 9, 0, 43, 0]
SIZES = [4, 4, 3, 1, 4]
IDS = np.arange(100, dtype="uint16")
DOCUMENTS = pa.LargeListArray.from_arrays(np.r_[0, np.cumsum(LENGTHS)], IDS)
ROWS = pa.FixedSizeListArray.from_arrays(IDS, 5)


def counting(folder, variant="npz"):
    """A corpus whose ids are their own positions."""
    return shardsmith.open(store(folder, pa.record_batch({"tokens": DOCUMENTS}), VARIANTS[variant], SIZES))


@pytest.mark.parametrize("variant", VARIANTS)
def test_windows_cross_records_and_shards_alike_in_every_format(variant, tmp_path):
    rows = shardsmith.open(store(tmp_path / "rows", pa.record_batch({"tokens": ROWS}), VARIANTS[variant], [7, 1, 12]))
    expected = next(iter(counting(tmp_path / "npz").windows(8, 1000)))
    assert set(expected[:, 0]) == set(range(93))
    assert (expected == expected[:, :1] + np.arange(8)).all()
    for data in counting(tmp_path / "documents", variant), rows:
        batch = next(iter(data.windows(8, 1000)))
        assert batch.dtype == np.int64 and np.array_equal(batch, expected)
        assert np.array_equal(list(data.windows(100, 1, steps=1)), [[IDS]])


@pytest.mark.parametrize("format", ["mds", "litdata", "lmdb", "parquet", "arrow"])
@pytest.mark.parametrize("other", [list(range(16)), ["x" * number for number in range(16)]])
def test_tokens_beside_other_columns(format, other, tmp_path):
    data = shardsmith.open(store(tmp_path, pa.record_batch({"a": other, "input_ids": DOCUMENTS}), {format: {}}, SIZES))
    (batch,) = data.windows(6, 300, steps=1)
    assert (batch == batch[:, :1] + np.arange(6)).all()


@pytest.mark.parametrize("format", ["lmdb", "parquet", "arrow"])
def test_null_records_have_no_tokens_and_null_ids_are_refused(format, tmp_path):
    block = pa.record_batch({"tokens": [[1, 2], None, [3], [None]], "n": [1, 2, 3, 4]})
    (batch,) = shardsmith.open(store(tmp_path, block[:3], {format: {}}, [3])).windows(3, 1, steps=1)
    assert batch.tolist() == [[1, 2, 3]]
    with pytest.raises(ShardsmithError, match="null among its ids"):
        list(shardsmith.open(store(tmp_path, block, {format: {}}, [4])).windows(4, 1, steps=1))


def test_every_start_is_equally_likely(tmp_path):
    starts = np.concatenate(list(counting(tmp_path).windows(11, 900, steps=20)))[:, 0]
    chi_square = ((np.bincount(starts) - 200) ** 2 / 200).sum()
    assert 55 < chi_square < 130  # 89 degrees of freedom


def test_seeds_ranks_and_resuming(tmp_path):
    data = counting(tmp_path)
    endless = data.windows(4, 16, seed=1)
    first = list(islice(endless, 3))
    resumed = data.windows(4, 16, seed=1, steps=5)
    resumed.load_state_dict(endless.state_dict())
    assert len(resumed) == 2
    assert np.array_equal(first + list(resumed), list(islice(endless, 5)))
    others = [data.windows(4, 16, seed=2), data.windows(4, 16, seed=1, rank=1, world_size=2)]
    assert len({batch.tobytes() for batch in [*first, *(next(iter(other)) for other in others)]}) == 5


def test_what_has_no_windows_says_why(tmp_path):
    with pytest.raises(ShardsmithError, match="100 tokens, too few for a window of 101"):
        counting(tmp_path).windows(101, 1)
    with pytest.raises(ShardsmithError, match="length cannot be 0"):
        counting(tmp_path).windows(0, 1)
    with pytest.raises(ShardsmithError, match="no token ids"):
        shardsmith.open(store(tmp_path, pa.record_batch({"text": ["a"]}), {"mds": {}}, [1])).windows(1, 1)
