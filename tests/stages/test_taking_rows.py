"""Rows are taken from a block as Arrow would take them."""

import numpy as np
import pyarrow as pa
import pytest

from shardsmith.core import blocks

LISTS = [[9], [1, 2], [], [3], [4, 5, 6], []]
COLUMNS = {
    "ids": pa.array(LISTS, pa.large_list(pa.uint16())),
    "labels": pa.array(LISTS, pa.list_(pa.field("element", pa.int64(), nullable=False))),
    "empty": pa.array([[]] * 6, pa.list_(pa.int8())),
    "null lists": pa.array([*LISTS[:4], None, []], pa.list_(pa.int32())),
    "null items": pa.array([*LISTS[:4], [None, 1], []], pa.list_(pa.int32())),
    "text": pa.array(list("abcdef")),
    "long text": pa.array(["é" * 300 * len(items) for items in LISTS], pa.large_string()),
    "long ids": pa.array([items * 300 for items in LISTS], pa.large_list(pa.uint16())),
}


@pytest.mark.parametrize("rows", [[], [1], [4, 1], [3, 0, 2], [0, 1, 2, 3, 4]])
def test_rows_of_a_sliced_block(rows):
    block = pa.record_batch(COLUMNS)[1:]
    taken = blocks.take(block, np.array(rows, np.intp))
    taken.validate(full=True)
    assert taken.schema == block.schema and taken.to_pylist() == [block.to_pylist()[row] for row in rows]
