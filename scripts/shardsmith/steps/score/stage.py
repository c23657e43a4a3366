"""Adds the probability of a label as a column."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, blocks
from shardsmith.engine import texts
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.steps.classifiers.classifier import Classifier
from shardsmith.steps.classifiers.models import label_numbers


@dataclass(frozen=True)
class AddScore(Stage):
    column: str
    label: str
    model: str
    """What messages call the model."""
    prepared: str | None = None
    """Its folder in the cache. While the steps are checked there is none, and a sample gets arbitrary scores."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return blocks.with_column(pa.RecordBatch.from_pylist([], given), self.column, pa.nulls(0, pa.float32())).schema

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        arbitrary = None if self.prepared else np.random.default_rng(0)
        for block in filter(len, given):
            if arbitrary:
                scores = arbitrary.beta(0.2, 0.2, len(block))  # Some pass any cut, however near it is to 0 or 1.
            else:
                classifier = Classifier.of_job(str(self.prepared), context)
                (label,) = label_numbers([self.label], classifier.labels, self.model, "score")
                found = classifier.probabilities(texts.of_records(block, None))
                scores = np.concatenate([probabilities[:, label].copy() for probabilities in found])
            yield blocks.with_column(block, self.column, arrays.of_numbers(scores.astype(np.float32)))
