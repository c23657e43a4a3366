"""Applies the verdicts of the passes over the whole corpus."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from shardsmith.core.column_names import FIRST
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import ArrayLike, NDArray

    from shardsmith.engine.context import Context
    from shardsmith.engine.drops import Entries
    from shardsmith.engine.evidence import Evidence


@dataclass(frozen=True)
class Verdicts:
    """What one pass has decided for the records of one part."""

    uses: NDArray[np.uint8]
    """1 for each record that is used, and 0 for the others, by its origin. Records beyond its end are used."""
    reason: str | None
    """Why a record that is not used is dropped. None if it is not dropped, but goes to another split."""
    matches: Entries | None = None
    """What each dropped record was found to match."""
    evidence: Evidence | None = None
    figures: dict[str, int] = field(default_factory=dict)
    """Further figures for the report, which are added to `Counts.other`."""
    cuts: NDArray[np.int64] | None = None
    """The spans to cut out of the text, each a row of an origin, a start and a stop in bytes. They may overlap."""

    @classmethod
    def of(cls, reason: str, dropped: ArrayLike = (), cuts: ArrayLike | None = None) -> Verdicts:
        """Return the verdicts that drop the records with these origins, and make these cuts."""
        import numpy as np

        if np.asarray(dropped).dtype == np.bool_:
            raise ValueError("`dropped` is a mask. Give the origins of the records to drop")
        uses = np.bincount(np.asarray(dropped, np.int64)) == 0
        spans = None if cuts is None else np.asarray(cuts, np.int64).reshape(-1, 3)
        if spans is not None and (spans[:, 2] < spans[:, 1]).any():
            raise ValueError("a cut stops before it starts. Give each as an origin, a start and a stop")
        return cls(uses.view(np.uint8), reason, cuts=spans)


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
        from shardsmith.engine import families, samples
        from shardsmith.engine.cuts import Cutter
        from shardsmith.engine.drops import DropLog
        from shardsmith.engine.metrics import Metrics

        decided = [local_context.verdicts(context) for local_context in self.passes]
        local_context = replace(context, metrics=Metrics(), drops=DropLog())
        arrived, left = [np.zeros(0, np.uint32)], [np.zeros(0, np.uint32)]
        tables = [np.append(verdicts.uses, np.uint8(1)) for verdicts in decided]
        cutters = [Cutter(one.cuts, str(one.reason)) for one in decided if one.cuts is not None]
        for block in blocks:
            numbers, firsts = origins(block), flags(block, FIRST)
            uses = np.ones(len(block), np.int64)
            is_leaving = np.zeros(len(block), np.bool_)
            for verdicts, table in zip(decided, tables, strict=True):
                if (evidence := verdicts.evidence) and evidence.wanted:
                    rows = np.flatnonzero(np.isin(numbers, evidence.wanted)).tolist()
                    evidence.samples += (samples.of_row(block, row) for row in rows)
                factors = table.take(numbers, mode="clip")
                unused = (factors == 0) & (uses > 0)
                if verdicts.reason:
                    local_context.count_dropped(block, unused, verdicts.reason)
                else:
                    is_leaving |= unused
                uses *= factors
            left.append(numbers[is_leaving & firsts])
            if self.is_moved:
                arrived.append(numbers[~is_leaving & firsts])
            if uses.any():
                block = where(block, uses > 0)
                for cutter in cutters:
                    block = cutter.cut(block, local_context)
                yield block

        metrics = context.metrics
        if self.is_moved:
            metrics.clear_account()
            metrics.counts = families.counts_of(np.concatenate(arrived), context)
            context.drops.clear()
        else:
            gone = families.counts_of(np.concatenate(left), context)
            metrics.counts.read -= gone.read
            metrics.counts.added -= gone.added
        for verdicts in decided:
            if verdicts.reason and verdicts.matches is not None:
                local_context.drops.add_matches(verdicts.reason, verdicts.matches)
            if verdicts.reason and verdicts.evidence and not self.is_moved:
                metrics.evidence[verdicts.reason] = verdicts.evidence.after(metrics.evidence.get(verdicts.reason))
                metrics.counts.other.update(verdicts.figures)
        context.drops.extend(local_context.drops)
        metrics.counts.add(local_context.metrics.counts)
        metrics.dropped = local_context.metrics.dropped | metrics.dropped
