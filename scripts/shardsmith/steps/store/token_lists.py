"""Checks records that are tokenized already, before they are packed into rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks
from shardsmith.core.errors import InputError
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage


@dataclass(frozen=True)
class TokenLists(Stage):
    """Drops the records that have no ids, as empty."""

    ids: str
    per_token: list[str]
    """The other columns that must have a value for each id."""

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            block = context.keep_only(block, lengths(block[self.ids]) > 0, "empty")
            wanted = lengths(block[self.ids])
            for name in self.ids, *self.per_token:
                column = block[name]
                if len(odd := np.flatnonzero(lengths(column) != wanted)):
                    problem = f"`{name}` has {lengths(column)[odd[0]]:,} values for {wanted[odd[0]]:,} ids"
                    cure = (
                        f"Leave the column out of `columns`, or the record with `where: len({name}) == len({self.ids})`"
                    )
                    raise _error(block, odd[0], problem, cure, context)
                if (items := arrays.items(column)).null_count:
                    row = np.searchsorted(arrays.offsets(column), np.argmin(arrays.valid(items)), "right") - 1
                    raise _error(block, row, f"`{name}` holds a null", "Give every token a number", context)
            yield block


def lengths(column: pa.Array) -> NDArray[np.int64]:
    """Return the length of each list, and 0 for a null."""
    return np.diff(arrays.offsets(column)) * arrays.valid(column)


def _error(block: pa.RecordBatch, row: np.integer, problem: str, cure: str, context: Context) -> InputError:
    file, place = context.locate(int(blocks.origins(block)[row]))
    return InputError(file, problem, cure, place)
