"""All token ids of a split as one sequence, across records and shards."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset.reading.shards import Shards
from shardsmith.formats.base import Span

_OFFSETS_KEPT = 1 << 25
"""For about how many records the position of the first token is remembered."""


class Tokens:
    def __init__(self, shards: Shards, column: str) -> None:
        self._shards, self._column = shards, column
        self._firsts: list[int] = [0, *accumulate(row["tokens"] for row in shards.rows)]
        self._width: int | None = getattr(shards.schema.field(column).type, "list_size", None)
        kept = max(2, _OFFSETS_KEPT * len(shards.rows) // shards.firsts[-1])
        self._offsets = lru_cache(kept)(partial(_offsets, shards, column))

    def copy(self, start: int, target: NDArray[np.int64]) -> None:
        """Fill `target` with the ids from `start` on."""
        done = 0
        while done < len(target):
            shard = bisect_right(self._firsts, start + done) - 1
            count = min(len(target) - done, self._firsts[shard + 1] - start - done)
            self._copy_within(shard, start + done - self._firsts[shard], target[done : done + count])
            done += count

    def _copy_within(self, shard: int, start: int, target: NDArray[np.int64]) -> None:
        stop, row = start + len(target), self._shards.rows[shard]
        with self._shards.reading(shard) as reader:
            if (ids := reader.ids(self._column)) is None:
                if self._width and row["tokens"] == row["records"] * self._width:
                    first, end = start // self._width, -(-stop // self._width)
                    skipped = first * self._width
                else:
                    offsets = self._offsets(shard)
                    first, end = int(offsets.searchsorted(start, "right")) - 1, int(offsets.searchsorted(stop))
                    skipped = offsets.item(first)
                values = [reader[number][self._column] for number in range(first, end)]
                if any(isinstance(value, list) for value in values):
                    raise ShardsmithError(
                        f"{self._shards.storage.name(row['path'])}: the column {self._column!r} has a null among its "
                        "ids, which a window cannot hold. Fill in the nulls, or read it with `stream`."
                    )
                ids = np.concatenate([value for value in values if value is not None])
                start, stop = start - skipped, stop - skipped
            target[:] = ids[start:stop].reshape(len(target))


def _offsets(shards: Shards, column: str, shard: int) -> NDArray[np.int64]:
    return arrays.running(np.concatenate(list(_lengths(shards, column, shard))))


def _lengths(shards: Shards, column: str, shard: int) -> Iterator[NDArray[np.int64]]:
    id_size = types.dtype_of(shards.schema.field(column).type.value_type).itemsize
    with shards.reading(shard) as reader:
        for start, stop in shards.stretches(shard):
            if (known := reader.lengths(column, start, stop)) is not None:
                yield known
            else:
                yield from (_measure(span, column, id_size) for span in shards.load(shard, start, stop))


def _measure(span: Span, column: str, id_size: int) -> NDArray[np.int64]:
    if span.cells:
        return (span.cells[column].stops - span.cells[column].starts) // id_size
    values = (span.record(number)[column] for number in range(span.records))
    return np.array([0 if value is None else len(value) for value in values], np.int64)
