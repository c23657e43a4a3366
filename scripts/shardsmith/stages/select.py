"""Applies the verdicts of the passes over the whole corpus."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from shardsmith.core.column_names import FIRST
from shardsmith.core.counts import Counts
from shardsmith.stages.base import Stage

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from shardsmith.stages.context import Context
    from shardsmith.stages.drops import Entries
    from shardsmith.stages.evidence import Evidence


@dataclass(frozen=True)
class Verdicts:
    """What one pass has decided for the records of one part."""

    uses: NDArray[np.uint8]
    """1 for each record that is used, and 0 for the others, by its origin."""
    reason: str | None
    """Why a record that is not used is dropped. None if it is not dropped, but goes to another split."""
    matches: Entries | None = None
    """What each dropped record was found to match."""
    evidence: Evidence | None = None
    figures: dict[str, int] = field(default_factory=dict)
    """For `Counts.other`."""


class Pass(ABC):
    """A pass over the corpus, as one part sees it. A subclass is a frozen dataclass that names the pass's files."""

    @abstractmethod
    def verdicts(self, context: Context) -> Verdicts: ...


@dataclass(frozen=True)
class Select(Stage):
    passes: list[Pass]
    is_moved: bool = False
    """Whether these records have left their part's own split. What became of the part before this stage stays on
    that split's account, so a later stage may drop no records, and adds its counts only once its input has ended."""

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np

        from shardsmith.core.blocks import flags, origins, where
        from shardsmith.stages import samples
        from shardsmith.stages.drops import DropLog
        from shardsmith.stages.metrics import Metrics

        decided = [own.verdicts(context) for own in self.passes]
        own, arrived, left = replace(context, metrics=Metrics(), drops=DropLog()), 0, 0
        for block in blocks:
            numbers, firsts = origins(block), flags(block, FIRST)
            uses = np.ones(len(block), np.int64)
            arrived += int(np.count_nonzero(firsts))
            for verdicts in decided:
                if (evidence := verdicts.evidence) and evidence.wanted:
                    rows = np.flatnonzero(np.isin(numbers, evidence.wanted)).tolist()
                    evidence.samples += (samples.of_row(block, row) for row in rows)
                factors = verdicts.uses[numbers]
                unused = (factors == 0) & (uses > 0)
                if verdicts.reason:
                    own.count_dropped(block, unused, verdicts.reason)
                else:
                    left += int(np.count_nonzero(unused & firsts))
                uses *= factors
            if uses.any():
                yield where(block, uses > 0)

        metrics = context.metrics
        if self.is_moved:
            metrics.counts, metrics.dropped, metrics.encoding = Counts(arrived), {}, None
            metrics.part = metrics.part and replace(metrics.part, rejected_file=None)
            metrics.drop_files, metrics.evidence = [], {}
            context.drops.clear()
        for verdicts in decided:
            if verdicts.reason and verdicts.matches is not None:
                own.drops.matches[verdicts.reason] = verdicts.matches
            if verdicts.reason and verdicts.evidence and not self.is_moved:
                metrics.evidence[verdicts.reason] = verdicts.evidence
                metrics.counts.other.update(verdicts.figures)
        context.drops.extend(own.drops)
        metrics.counts.read -= left
        metrics.counts.add(own.metrics.counts)
        metrics.dropped |= own.metrics.dropped
