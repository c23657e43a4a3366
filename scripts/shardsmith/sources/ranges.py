"""Divides a file's bytes, row groups or record batches into ranges of about equal weight."""

from itertools import pairwise


def byte_ranges(size: int, shard_size: int) -> list[tuple[int, int]]:
    count = max(1, -(-size // shard_size))
    return list(pairwise(size * index // count for index in range(count + 1)))


def unit_ranges(weights: list[int], shard_size: int) -> list[tuple[int, int]]:
    """The fewest ranges of at most `shard_size`, with the heaviest as light as can be. A heavier unit stands alone."""
    count = len(_fill(weights, shard_size))
    low, high = 0, shard_size
    while low < high:
        middle = (low + high) // 2
        if len(_fill(weights, middle)) > count:
            low = middle + 1
        else:
            high = middle
    return _fill(weights, high)


def _fill(weights: list[int], limit: int) -> list[tuple[int, int]]:
    bounds, load = [0], 0
    for index, weight in enumerate(weights):
        if index and load + weight > limit:
            bounds.append(index)
            load = 0
        load += weight
    return list(pairwise([*bounds, len(weights)]))
