"""Whether a shard holds the records and tokens that the index says, and only ids that the tokenizer has."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.dataset.reading.shards import Shards
from shardsmith.formats.base import ShardReader, Span


def problem_in(shard: Shards, vocabulary: int | None, with_ids: bool) -> str | None:
    """`shard` has just the one."""
    (row,), tokens = shard.rows, 0
    with shard.reading(0) as reader:
        if (records := reader.count()) != row["records"]:
            return f"holds {records:,} records, but the index says {row['records']:,}"
        if not with_ids:
            return None
        for ids, nulls in chain.from_iterable(_ids(shard, reader, own) for own in types.counted_columns(shard.schema)):
            tokens += len(ids) + nulls
            if vocabulary and len(ids) and ((id := ids.min()) < 0 or (id := ids.max()) >= vocabulary):
                return f"holds the id {id:,}, but the tokenizer's are 0 to {vocabulary - 1:,}"
    return None if tokens == row["tokens"] else f"holds {tokens:,} tokens, but the index says {row['tokens']:,}"


def _ids(shard: Shards, reader: ShardReader, column: str) -> Iterator[tuple[NDArray[Any], int]]:
    """Some ids at a time, and how many nulls were among them."""
    if (ids := reader.ids(column)) is not None:
        yield ids, 0
        return
    dtype = types.dtype_of(shard.schema.field(column).type.value_type)
    for start, stop in shard.stretches(0):
        for span in shard.load(0, start, stop):
            yield _ids_of(span, column, dtype)


def _ids_of(span: Span, column: str, dtype: np.dtype[Any]) -> tuple[NDArray[Any], int]:
    if span.cells is None:
        values = [value for number in range(span.records) if (value := span.record(number)[column]) is not None]
        known = [[id for id in own if id is not None] if isinstance(own, list) else own for own in values]
        ids = np.concatenate([np.empty(0, dtype), *(np.asarray(own, dtype) for own in known)])
        return ids, sum(map(len, values)) - len(ids)
    data, starts, stops, _ = span.cells[column]
    counts = (stops - starts) // dtype.itemsize
    if not counts.any():
        return np.empty(0, dtype), 0
    places = np.repeat(starts - arrays.running(counts)[:-1] * dtype.itemsize, counts)
    places += np.arange(0, len(places) * dtype.itemsize, dtype.itemsize)
    return arrays.gather(np.frombuffer(data, np.uint8), places, dtype.str), 0
