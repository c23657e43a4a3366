"""Batches of token windows, drawn uniformly over the corpus."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from shardsmith.core import types
from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset.reading import arguments, chance
from shardsmith.dataset.reading.feed import Feed, Turn
from shardsmith.dataset.reading.tokens import Tokens

if TYPE_CHECKING:
    from shardsmith.dataset.reader import Dataset


class Windows(Feed[NDArray[np.int64]]):
    """A batch depends on the seed, the rank and its step alone."""

    def __init__(
        self,
        data: Dataset,
        length: int,
        batch_size: int,
        seed: int,
        rank: int | None,
        world_size: int | None,
        steps: int | None,
    ) -> None:
        data.shards.require_permission()
        self._data, self._seed = data, arguments.whole("seed", seed)
        self._shape = arguments.whole("batch_size", batch_size, 1), arguments.whole("length", length, 1)
        self._rank, _ = arguments.rank_and_world_size(rank, world_size)
        if (column := types.token_column(data.schema)) is None:
            raise ShardsmithError(
                f"{data.path}: has no token ids to cut windows from, only {types.describe(data.schema)}. "
                "Write it with a tokenizer, or read it with `stream`."
            )
        if len(types.counted_columns(data.schema)) > 1:
            raise ShardsmithError(f"{data.path}: holds preference pairs, which make no windows. Read it with `stream`.")
        self._column, tokens = column, sum(row["tokens"] for row in data.shards.rows)
        if tokens < length:
            raise ShardsmithError(
                f"{data.path}: the split {data.split!r} has {tokens:,} tokens, too few for a window of {length:,}. "
                "Choose a smaller length."
            )
        self._starts = tokens - self._shape[1] + 1
        settings = {"tokens": tokens, "length": self._shape[1], "batch_size": self._shape[0], "seed": self._seed}
        super().__init__(settings, None if steps is None else arguments.whole("steps", steps))

    def _produce(self, turn: Turn) -> Iterator[NDArray[np.int64]]:
        tokens = Tokens(self._data.shards, self._column)
        for step in filter(turn.takes, count(turn.start) if self._steps is None else range(turn.start, self._steps)):
            starts = chance.below(self._starts, self._shape[0], self._seed, chance.Purpose.WINDOWS, self._rank, step)
            batch = np.empty(self._shape, np.int64)
            # In file order, so that windows which are close share what has been unpacked.
            for row in np.argsort(starts).tolist():
                tokens.copy(starts.item(row), batch[row])
            yield batch
