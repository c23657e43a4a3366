"""The filter `language`, through a fastText model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.steps.classifiers.classifier import Classifier
from shardsmith.steps.classifiers.models import label_numbers


@dataclass(frozen=True)
class LanguageByModel(Stage):
    """The likeliest language must be kept, and the kept ones together must reach `min_score`."""

    column: str
    keep: list[str]
    min_score: float | None
    model: str
    prepared: str | None = None
    """The model's folder in the cache. While the steps are checked there is none, and a sample passes whole."""

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            yield self._kept(block, Classifier.of_job(self.prepared, context), context) if self.prepared else block

    def _kept(self, block: pa.RecordBatch, classifier: Classifier, context: Context) -> pa.RecordBatch:
        kept, least = label_numbers(self.keep, classifier.labels, self.model, "language"), self.min_score or 0
        context.metrics.thresholds |= {
            "language:keep": ", ".join(self.keep),
            "language:min_score": f"at least {least:g}",
        }
        found = (
            (some.argmax(axis=1), some.max(axis=1), some[:, kept].sum(axis=1))
            for some in classifier.probabilities(block[self.column])
        )
        best, highest, together = map(np.concatenate, zip(*found, strict=True))
        is_kept = np.isin(best, kept)
        scores = np.where(is_kept, together, highest)

        def note(row: int) -> str:
            return f"{classifier.labels[best[row]]}, score {scores[row]:.2f}"

        context.count_dropped(block, ~is_kept, "language:keep", note)
        context.count_dropped(block, is_kept & (scores < least), "language:min_score", note)
        return blocks.where(block, is_kept & (scores >= least))
