"""The compiled copy out of a stream's buffers, and the Python that stands in for it."""

import sys

import numpy as np
import pytest
from reading_cases import numbered, store

import shardsmith
from shardsmith.dataset.reading._pieces import Pieces


@pytest.mark.parametrize("count", [0, 5, 5000])
def test_pieces_are_joined_in_order(count):
    random = np.random.default_rng(count)
    contents = [random.bytes(size) for size in (0, 1, 700, 9000)]
    which = random.integers(0, 4, count)
    starts, stops = np.sort(random.integers(0, np.array([1, 2, 701, 9001])[which], (2, count)), axis=0)
    pieces = Pieces([memoryview(bytearray(content)) for content in contents])  # it alone keeps them alive
    expected = b"".join(contents[one][start:stop] for one, start, stop in zip(which, starts, stops, strict=True))
    assert pieces.join(which, starts, stops) == expected


@pytest.mark.parametrize(
    "piece", [([1], [0], [0]), ([-1], [0], [0]), ([0], [-1], [1]), ([0], [2], [1]), ([0], [0], [4]), ([0, 0], [0], [1])]
)
def test_a_piece_outside_its_buffer_is_refused(piece):
    with pytest.raises(ValueError, match="piece"):
        Pieces([memoryview(b"abc")]).join(*map(np.array, piece))


def test_a_stream_is_the_same_without_the_compiled_module(tmp_path, monkeypatch):
    data = shardsmith.open(store(tmp_path, numbered(300), {"mds": {}}, [100, 200]))

    def streamed():
        return [[ids.tolist() for ids in batch["tokens"]] for batch in data.stream(batch_size=7)]

    compiled = streamed()
    monkeypatch.setitem(sys.modules, "shardsmith.dataset.reading._pieces", None)
    assert streamed() == compiled and sum(map(len, compiled)) == 300
