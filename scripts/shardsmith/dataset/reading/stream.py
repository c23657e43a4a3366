"""One rank's shuffled pass over one epoch."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from shardsmith.core.sizes import parse_size
from shardsmith.dataset.reading import arguments, chance, order, ranks
from shardsmith.dataset.reading.buffers import Batch, Buffer, Places
from shardsmith.dataset.reading.feed import Feed, Turn
from shardsmith.formats.base import Record

if TYPE_CHECKING:
    from shardsmith.dataset.reader import Dataset

_Loaded = tuple[range, Buffer, Places]
_PAUSE, _BETWEEN_PAUSES = 1e-6, 3e-4
"""Seconds. The system stretches a pause to about 50 µs."""


class Stream(Feed[Record | Batch]):
    """The rank's share is cut into buffers, each of which is read ahead and then shuffled.

    Workers all go through the same buffers, which they share in the page cache, and each decodes only its own steps.
    So the order does not depend on how many there are.
    """

    def __init__(
        self,
        data: Dataset,
        seed: int,
        epoch: int,
        rank: int | None,
        world_size: int | None,
        batch_size: int | None,
        weights: Mapping[str, float] | None,
        remainder: ranks.Remainder,
        buffer_size: str | int,
    ) -> None:
        data.shards.require_permission()
        self._data, self._seed, self._epoch = data, arguments.whole("seed", seed), arguments.whole("epoch", epoch)
        self._rank, world_size = arguments.rank_and_world_size(rank, world_size)
        self._batch_size = None if batch_size is None else arguments.whole("batch_size", batch_size, 1)
        self._buffer_size = arguments.whole("buffer_size", parse_size(buffer_size), 1)
        self._quotas = order.quotas(data.shards, weights)
        self._share = ranks.share(len(data), self._rank, world_size, self._batch_size or 1, remainder)
        settings = {
            "data": data.fingerprint,
            "seed": self._seed,
            "epoch": self._epoch,
            "world_size": world_size,
            "batch_size": self._batch_size,
            "weights": None if weights is None else {source: float(share) for source, share in weights.items()},
            "remainder": remainder,
            "buffer_size": self._buffer_size,
            "in_groups_for_s3": order.is_grouped(data.shards),
        }
        super().__init__(settings, self._share.steps)

    def _produce(self, turn: Turn) -> Iterator[Record | Batch]:
        return chain.from_iterable(self._blocks(turn))

    def _blocks(self, turn: Turn) -> Iterator[list[Record | Batch]]:
        """While the next buffer is read, this thread gives way now and then. Else each of the readers' many waits
        for the GIL would last 5 ms, and the disk would stand still until this buffer is used up.
        """
        due = 0.0
        for loaded, coming in self._buffers(turn.start):
            for block in self._blocks_of(turn, *loaded):
                yield block
                if time.perf_counter() > due and not coming.done():
                    time.sleep(_PAUSE)
                    due = time.perf_counter() + _BETWEEN_PAUSES

    def _blocks_of(self, turn: Turn, steps: range, buffer: Buffer, places: Places) -> Iterator[list[Record | Batch]]:
        share, own = self._share, np.flatnonzero(turn.takes(np.arange(steps.start, steps.stop)))
        if self._batch_size is None:
            yield from buffer.blocks(places[own])
            return
        first = share.before(steps.start)
        for step in (own + steps.start).tolist():
            yield [buffer.batch(places[share.before(step) - first : share.before(step + 1) - first])]

    def _buffers(self, start: int) -> Iterator[tuple[_Loaded, Future[_Loaded]]]:
        """From the one that holds the step `start`, each with the latest read: that of the next, if there is one."""
        share = self._share
        if start >= share.steps:
            return
        epoch = order.Order(self._data.shards, self._quotas, self._seed, self._epoch, self._buffer_size)
        count = min(share.steps, -(-share.records // epoch.records_per_buffer))

        def read(number: int) -> _Loaded:
            steps = range(number * share.steps // count, (number + 1) * share.steps // count)
            wanted = epoch.between(share.first + share.before(steps.start), share.first + share.before(steps.stop))
            numbers, repeats = np.unique(wanted, return_counts=True)
            shuffle = chance.permutation(
                len(wanted), self._seed, chance.Purpose.BUFFER, self._epoch, self._rank, number
            )
            return steps, Buffer(self._data.shards, numbers), np.repeat(np.arange(len(numbers)), repeats)[shuffle]

        first = ((start + 1) * count - 1) // share.steps
        ahead = ThreadPoolExecutor(1, "shardsmith-ahead")
        try:
            coming = ahead.submit(read, first)
            for number in range(first + 1, count):
                ready, coming = coming.result(), ahead.submit(read, number)
                yield ready, coming
            yield coming.result(), coming
        finally:
            ahead.shutdown(wait=False, cancel_futures=True)
