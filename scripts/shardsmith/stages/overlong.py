"""`max_length` and `overlong`: drops or truncates the records that have too many tokens."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.core.blocks import named
from shardsmith.core.column_names import IDS
from shardsmith.stages.base import Stage
from shardsmith.stages.context import Context


@dataclass(frozen=True)
class Overlong(Stage):
    """The limit holds for each token column by itself."""

    max_length: int
    truncates: bool
    keeps_last: bool
    """Whether each record ends with an EOS, which truncating keeps."""

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            names = named(block.schema, IDS)
            fits = np.all([np.diff(arrays.offsets(block[name])) <= self.max_length for name in names], axis=0)
            if not self.truncates or fits.all():
                yield context.keep_only(block, fits, "overlong")
                continue
            context.metrics.counts.other["truncated"] += int(np.count_nonzero(~fits))
            for name in names:
                block = block.set_column(block.schema.get_field_index(name), name, self._truncated(block[name]))
            yield block

    def _truncated(self, column: pa.Array) -> pa.Array:
        lengths = np.diff(arrays.offsets(column))
        excess = np.maximum(lengths - self.max_length, 0)
        tail = (excess > 0) * self.keeps_last
        # Each record is three runs of tokens: those that stay, those that are cut, and an EOS that stays.
        runs = np.stack([lengths - excess - tail, excess, tail], axis=1).ravel()
        kept = np.repeat(np.tile([True, False, True], len(lengths)), runs)
        return arrays.of_lists(arrays.of_numbers(arrays.numbers(column)[kept]), arrays.running(lengths - excess))
