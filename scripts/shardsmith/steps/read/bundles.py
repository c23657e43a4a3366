"""Small files in bundles that stay the same when other files come and go."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate


def bundles(names: list[bytes], weights: list[int], limit: int) -> Iterator[range]:
    """Runs of the sorted `names` that weigh at most `limit`, or are a single file.

    A run that is too heavy is parted at the first bit in which its names differ. Where runs end thus depends on
    the names and not on the count or weight of what came before, so a new file disturbs only the run it falls in.
    """
    before = [0, *accumulate(weights)]
    pending = [range(len(names))] if names else []
    while pending:
        run = pending.pop()
        if len(run) == 1 or before[run.stop] - before[run.start] <= limit:
            yield run
        else:
            middle = bisect_left(names, _fork(names[run[0]], names[run[-1]]), run.start, run.stop)
            pending += range(middle, run.stop), range(run.start, middle)


def _fork(first: bytes, last: bytes) -> bytes:
    """The least name that agrees with `last` up to and including the first bit in which it differs from `first`."""
    for position, (low, high) in enumerate(zip(first + b"\0", last, strict=False)):
        if low != high:
            ignored = (low ^ high).bit_length() - 1
            return last[:position] + bytes([high >> ignored << ignored])
    raise ValueError("the names are not sorted and distinct")
