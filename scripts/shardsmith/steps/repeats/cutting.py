"""Cuts the repeats out of a part's blocks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged
from shardsmith.engine import cuts
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.steps.repeats.found import Found


@dataclass(frozen=True)
class CutRepeats(Stage):
    """This stage is made within a job, and is never part of a spec."""

    find: Callable[[Ragged], Found]
    count: Callable[[NDArray[np.uint8], NDArray[np.int64]], None]
    reason: str

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            found = self.find(texts := cuts.texts_of(block))
            self.count(texts.values, found.repeats)
            yield cuts.without(block, found.cuts, context, self.reason)
