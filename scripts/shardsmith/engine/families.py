"""A step may give several records for one. All that come from one record of the input are a family.

Verdicts name records by their origins, so after such a step all records of the part get new origins, in their order
and above the earlier ones. An origin that was noted before the step thus keeps its meaning.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.column_names import ORIGIN
from shardsmith.core.counts import Counts
from shardsmith.engine.context import Context
from shardsmith.sources.origins import Origins


def register(parents: NDArray[np.uint32], context: Context, least: int = 0) -> int:
    """Note a new origin for each parent, with that parent's file and line. Returns the first of them.

    Origins below `least` are in use, besides those of the parents.
    """
    part = context.metrics.part
    assert part
    lines = Origins.from_bytes((context.cache / part.origins_file).read_bytes()) if part.origins_file else None
    if (known := parents_of(context)) is None:
        known = np.arange(lines.count if lines else max(least, int(parents.max()) + 1), dtype=np.uint32)
    if lines:
        part.origins_file = context.save("lines", lines.with_copies(parents.astype(np.int64)).to_bytes())
    part.families_file = context.save("families", np.append(known, parents).astype("<u4").tobytes())
    return len(known)


def parents_of(context: Context) -> NDArray[np.uint32] | None:
    """Return by origin that of its parent, or itself for a record of the input. None if no step has added records."""
    part = context.metrics.part
    return np.fromfile(context.cache / part.families_file, "<u4") if part and part.families_file else None


def ancestors(origins: NDArray[np.uint32], parents: NDArray[np.uint32] | None, limit: int) -> NDArray[np.uint32]:
    """Return the origins that the records had when all were below `limit`. With 0, those of the input's records."""
    while parents is not None and (origins != (earlier := np.where(origins < limit, origins, parents[origins]))).any():
        origins = earlier
    return origins


def roots_of(context: Context) -> NDArray[np.uint32] | None:
    """Return by origin that of the input's record which it comes from. None if no step has added records."""
    return None if (parents := parents_of(context)) is None else ancestors(parents, parents, 0)


def shared_draws(draws: NDArray[np.uint32], context: Context) -> NDArray[np.uint32]:
    """Return by origin the sum of the random draws of its family, which is as random as each of them."""
    if (roots := roots_of(context)) is None:
        return draws
    sums = np.zeros(len(roots), np.uint32)
    np.add.at(sums, roots[: len(draws)], draws)
    return sums[roots[: len(draws)]]


def counts_of(origins: NDArray[np.uint32], context: Context) -> Counts:
    """Count one record of each family as read, and the others as added."""
    roots = roots_of(context) if len(origins) else None
    read = len(origins if roots is None else np.unique(roots[origins]))
    return Counts(read, added=len(origins) - read)


def renumbered(given: Iterable[pa.RecordBatch], first: int) -> Iterator[pa.RecordBatch]:
    """Give the records the origins from `first` on, as `register` has noted them."""
    for block in given:
        place, origins = block.schema.get_field_index(ORIGIN), np.arange(first, first + len(block), dtype=np.uint32)
        yield block.set_column(place, block.schema.field(place), arrays.of_numbers(origins))
        first += len(block)
