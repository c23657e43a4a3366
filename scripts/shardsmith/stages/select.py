"""Applies the verdicts of the passes over the whole corpus."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from shardsmith.core.column_names import FIRST
from shardsmith.core.counts import Counts
from shardsmith.stages.base import Stage

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from shardsmith.stages.context import Context


@dataclass(frozen=True)
class Verdicts:
    """What one pass has decided for the records of one part."""

    uses: NDArray[np.uint8]
    """How often each record is used, by its origin."""
    reason: str | None
    """Why a record that is not used is dropped. None if it is not dropped, but goes to another split."""


class Pass(ABC):
    """A pass over the corpus, as one part sees it. A subclass is a frozen dataclass that names the pass's files."""

    @abstractmethod
    def verdicts(self, context: Context) -> Verdicts: ...


@dataclass(frozen=True)
class Select(Stage):
    passes: list[Pass]
    is_moved: bool = False
    """Whether these records have left their part's own split. What became of the part before this stage stays on
    that split's account, so no stage that drops records may follow this one."""

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np

        from shardsmith.core.blocks import flags, origins, where
        from shardsmith.stages.metrics import Metrics

        decided = [own.verdicts(context) for own in self.passes]
        own, arrived, left = replace(context, metrics=Metrics()), 0, 0
        for block in blocks:
            numbers, firsts = origins(block), flags(block, FIRST)
            uses = np.ones(len(block), np.int64)
            arrived += int(np.count_nonzero(firsts))
            for verdicts in decided:
                factors = verdicts.uses[numbers]
                unused = (factors == 0) & (uses > 0)
                if verdicts.reason:
                    own.count_dropped(block, unused, verdicts.reason)
                else:
                    left += int(np.count_nonzero(unused & firsts))
                uses *= factors
            if uses.max(initial=0) > 1:
                own.metrics.counts.other["repeats"] += int((uses[firsts & (uses > 0)] - 1).sum())
                yield block.take(np.repeat(np.arange(len(block)), uses))
            elif uses.any():
                yield where(block, uses > 0)

        metrics = context.metrics
        if self.is_moved:
            metrics.counts, metrics.dropped, metrics.encoding = Counts(arrived), {}, None
            metrics.part = metrics.part and replace(metrics.part, rejected_file=None)
        metrics.counts.read -= left
        metrics.counts.add(own.metrics.counts)
        metrics.dropped |= own.metrics.dropped
