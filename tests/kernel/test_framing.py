"""BOS and EOS around rows of ids, with the compiled copy and without."""

import itertools
import sys

import numpy as np
import pytest

from shardsmith.core import _runs
from shardsmith.core.ragged import Ragged


@pytest.mark.parametrize("is_compiled", [True, False])
@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_tokens_go_around_the_chosen_rows(is_compiled: bool, dtype: type, monkeypatch: pytest.MonkeyPatch) -> None:
    if not is_compiled:
        monkeypatch.setitem(sys.modules, "shardsmith.core._runs", None)
    chance = np.random.default_rng(0)
    for count, before, after in itertools.product([0, 1, 30], [None, 0], [None, 1]):
        rows = [chance.integers(2, 60_000, chance.choice([0, 1, 50])) for _ in range(count)]
        first, last = chance.random((2, count)) < 0.7
        framed = Ragged.from_rows(rows, np.dtype(dtype)).framed(before, first, after, last)
        expected = [
            [id for id in (before if opens else None, *row.tolist(), after if closes else None) if id is not None]
            for row, opens, closes in zip(rows, first, last, strict=True)
        ]
        assert framed.values.dtype == dtype
        assert framed.to_lists().to_pylist() == expected


@pytest.mark.parametrize(
    ("starts", "size", "place"), [([0], 5, 0), ([-1], 1, 0), ([2], -1, 0), ([0], 4, 1), ([0], 4, -1), ([0, 1], 1, 0)]
)
def test_runs_outside_either_array_are_refused(starts: list[int], size: int, place: int) -> None:
    source, target = np.zeros((2, 4), np.uint8)
    with pytest.raises(ValueError, match="run"):
        _runs.copy_runs(source, np.array(starts), np.array([size]), target, np.array([place]))
