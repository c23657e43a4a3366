"""Checks of the numbers that a stream or windows are given."""

from numbers import Integral
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset.reading import pytorch


def whole(name: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ShardsmithError(f"{name} cannot be {value!r}. Give a whole number of {least} or more.")
    return int(value)


def rank_and_world_size(rank: int | None, world_size: int | None) -> tuple[int, int]:
    if rank is None and world_size is None:
        return pytorch.rank_and_world_size()
    if rank is None or world_size is None:
        raise ShardsmithError("Only one of rank and world_size is given. Give both, or neither.")
    rank, world_size = whole("rank", rank), whole("world_size", world_size, 1)
    if rank >= world_size:
        raise ShardsmithError(f"There is no rank {rank} in a world_size of {world_size}. Count ranks from 0.")
    return rank, world_size
