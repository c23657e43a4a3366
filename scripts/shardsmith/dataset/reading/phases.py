"""An epoch that is resumed with other ranks or batches. Each such phase deals out what the one before has left.

What is left follows from the seed and the earlier phases' three numbers, so no state lists records.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from shardsmith.dataset.reading import chance, ranks

Numbers = NDArray[np.int64]
_CACHED_BUFFERS = 32


class Phase(NamedTuple):
    """One that has ended."""

    world_size: int
    batch_size: int
    steps: int


class Records(Protocol):
    length: int
    records_per_buffer: int

    def between(self, start: int, stop: int) -> Numbers:
        """The numbers of the records at these positions. Those beyond `length` start again."""


class Deal:
    """How one phase gives its records to the ranks: a share for each, in buffers that are shuffled."""

    def __init__(self, records: Records, seed: int, epoch: int, number: int) -> None:
        self.records, self._seed, self._epoch = records, seed, epoch
        self._later = (number,) if number else ()

    def buffers(self, share: ranks.Share) -> int:
        return min(share.steps, -(-share.records // self.records.records_per_buffer))

    def buffer_of(self, share: ranks.Share, step: int) -> int:
        return ((step + 1) * self.buffers(share) - 1) // share.steps

    def steps(self, share: ranks.Share, buffer: int) -> range:
        count = self.buffers(share)
        return range(buffer * share.steps // count, (buffer + 1) * share.steps // count)

    def shuffled(self, share: ranks.Share, rank: int, buffer: int) -> Numbers:
        """The records of a buffer, in the order in which they are given out."""
        steps = self.steps(share, buffer)
        wanted = self.records.between(share.first + share.before(steps.start), share.first + share.before(steps.stop))
        key = chance.Purpose.BUFFER, self._epoch, rank, buffer, *self._later
        return np.sort(wanted)[chance.permutation(len(wanted), self._seed, *key)]


class _Piece(NamedTuple):
    length: int
    take: Callable[[int, int], Numbers]


class Unseen:
    """The records that a phase has not given out: of each rank, the rest of its buffer and its later buffers."""

    def __init__(self, deal: Deal, phase: Phase, remainder: ranks.Remainder) -> None:
        self._deal, self.records_per_buffer = deal, deal.records.records_per_buffer
        self._shuffled = lru_cache(_CACHED_BUFFERS)(deal.shuffled)
        total = deal.records.length
        shares = [ranks.share_or_none(total, rank, *phase[:2], remainder) for rank in range(phase.world_size)]
        end = shares[-1].first + shares[-1].records
        by_rank, fillers = [], {}
        for rank, share in enumerate(shares):
            pieces, begun = self._of_rank(share, rank, phase.steps)
            by_rank.append(pieces)
            if begun > total:
                fillers[rank] = deal.records.between(max(share.first, total), begun)
        if fillers:  # They repeat the records at the first positions, and a record is owed only once.
            involved = [rank for rank, share in enumerate(shares) if rank in fillers or share.first < end - total]
            left = _without([own for rank in involved for own in by_rank[rank]], np.concatenate([*fillers.values()]))
            by_rank = [[left], *(own for rank, own in enumerate(by_rank) if rank not in involved)]
        self._pieces = [own for pieces in (*by_rank, [self._range(end, total)]) for own in pieces if own.length]
        self._starts = [0, *accumulate(piece.length for piece in self._pieces)]
        self.length = self._starts[-1]

    def _of_rank(self, share: ranks.Share, rank: int, step: int) -> tuple[list[_Piece], int]:
        """What is left, and the position at which the buffers that were begun end."""
        end = share.first + share.records
        if step >= share.steps:
            return [], end
        buffer = self._deal.buffer_of(share, step)
        start, seen, stop = map(
            share.before, (self._deal.steps(share, buffer).start, step, self._deal.steps(share, buffer).stop)
        )

        def take(first: int, last: int) -> Numbers:
            return self._shuffled(share, rank, buffer)[seen - start :][first:last]

        later = self._range(share.first + stop, min(end, self._deal.records.length))
        return [_Piece(stop - seen, take), later], share.first + stop

    def _range(self, start: int, stop: int) -> _Piece:
        return _Piece(max(0, stop - start), lambda first, last: self._deal.records.between(start + first, start + last))

    def between(self, start: int, stop: int) -> Numbers:
        found = [np.zeros(0, np.int64)]
        while start < stop:
            number = bisect_right(self._starts, start % self.length) - 1
            first, piece = start % self.length - self._starts[number], self._pieces[number]
            found.append(piece.take(first, min(piece.length, first + stop - start)))
            start += len(found[-1])
        return np.concatenate(found)


def _without(pieces: list[_Piece], fillers: Numbers) -> _Piece:
    """The pieces as one, less one occurrence of each filler that they hold."""
    numbers = np.concatenate(
        [np.zeros(0, np.int64), *(piece.take(0, piece.length) for piece in pieces if piece.length)]
    )
    is_owed = np.ones(len(numbers), np.bool_)
    for filler in fillers.tolist():
        is_owed[np.flatnonzero(is_owed & (numbers == filler))[:1]] = False
    return _Piece(int(is_owed.sum()), partial(_slice, numbers[is_owed]))


def _slice(numbers: Numbers, start: int, stop: int) -> Numbers:
    return numbers[start:stop]


def current(epoch_order: Records, earlier: Sequence[Phase], seed: int, epoch: int, remainder: ranks.Remainder) -> Deal:
    deal = Deal(epoch_order, seed, epoch, 0)
    for number, phase in enumerate(earlier, 1):
        deal = Deal(Unseen(deal, phase, remainder), seed, epoch, number)
    return deal
