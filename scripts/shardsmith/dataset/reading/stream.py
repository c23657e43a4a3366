"""One rank's shuffled pass over one epoch."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from shardsmith.core.sizes import parse_size
from shardsmith.dataset.reading import arguments, order, phases, ranks
from shardsmith.dataset.reading.buffers import Batch, Buffer, Places
from shardsmith.dataset.reading.feed import STATE_VERSION, Feed, Turn
from shardsmith.formats.base import Record

if TYPE_CHECKING:
    from shardsmith.dataset.reader import Dataset

_Loaded = tuple[range, Buffer, Places]
_PAUSE, _BETWEEN_PAUSES = 1e-6, 3e-4
"""Seconds. The system stretches a pause to about 50 µs."""
_ELASTIC_VERSION = 2
"""Of a state with earlier phases, so that a release which knows of none refuses it."""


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
        self._world_size, self._remainder, self._earlier = world_size, remainder, list[phases.Phase]()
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

    def state_dict(self) -> dict[str, Any]:
        earlier = {"version": _ELASTIC_VERSION, "earlier": list(map(list, self._earlier))} if self._earlier else {}
        return super().state_dict() | earlier

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The state may be of another `world_size` or `batch_size`. The unseen records are then dealt out anew."""
        shape = {name: self._settings[name] for name in ("world_size", "batch_size")}
        version = STATE_VERSION if state.get("version") == _ELASTIC_VERSION else state.get("version")
        self._require_same({**state, **shape, "version": version})
        saved = [state.get("world_size"), state.get("batch_size") or 1, state.get("step")]
        *earlier, last = map(_phase, [*state.get("earlier", ()), saved])
        is_resized = last[:2] != (self._world_size, self._batch_size or 1)
        self._earlier = [*earlier, last] if is_resized and last.steps else earlier
        left = self._deal(self._earlier).records.length if self._earlier else len(self._data)
        self._share = ranks.share_or_none(left, self._rank, self._world_size, self._batch_size or 1, self._remainder)
        self._steps = self._share.steps
        self._start_at(0 if is_resized else last.steps)

    def _deal(self, earlier: list[phases.Phase]) -> phases.Deal:
        whole = order.Order(self._data.shards, self._quotas, self._seed, self._epoch, self._buffer_size)
        return phases.current(whole, earlier, self._seed, self._epoch, self._remainder)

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
        deal = self._deal(self._earlier)

        def read(number: int) -> _Loaded:
            numbers, places = np.unique(deal.shuffled(share, self._rank, number), return_inverse=True)
            return deal.steps(share, number), Buffer(self._data.shards, numbers), places

        first, count = deal.buffer_of(share, start), deal.buffers(share)
        ahead = ThreadPoolExecutor(1, "shardsmith-ahead")
        try:
            coming = ahead.submit(read, first)
            for number in range(first + 1, count):
                ready, coming = coming.result(), ahead.submit(read, number)
                yield ready, coming
            yield coming.result(), coming
        finally:
            ahead.shutdown(wait=False, cancel_futures=True)


def _phase(saved: Any) -> phases.Phase:
    names = ("world_size", 1), ("batch_size", 1), ("step", 0)
    given = zip(names, [*saved, None, None], strict=False)
    return phases.Phase(*(arguments.whole(f"The state's {name}", value, least) for (name, least), value in given))
