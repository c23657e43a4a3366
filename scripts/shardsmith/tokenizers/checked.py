"""A fast encoder whose output is compared, a sample at a time, with the reference's."""

import random

import numpy as np

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Encoder

FIRST_SAMPLE = 64 << 10
ONE_IN = 512
"""After the first sample, one byte in this many is checked. The reference is some twenty times slower."""


class Mismatch(Exception):
    """The fast encoder's ids are not the reference's."""


class Checked:
    def __init__(self, fast: Encoder, reference: Encoder) -> None:
        self._fast, self._reference = fast, reference
        self._credit = FIRST_SAMPLE
        self._random = random.Random(0)

    def encode(self, texts: Ragged) -> Ragged:
        ids = self._fast.encode(texts)
        self._credit += len(texts.values) // ONE_IN
        if len(texts):
            sample, ours = self._sample(texts, ids)
            self._credit -= len(sample.values)
            theirs = self._reference.encode(sample)
            if not (np.array_equal(ours.offsets, theirs.offsets) and np.array_equal(ours.values, theirs.values)):
                raise Mismatch
        return ids

    def _sample(self, texts: Ragged, ids: Ragged) -> tuple[Ragged, Ragged]:
        """A run of texts with their ids; where all are too long, the start of one, encoded anew."""
        if len(texts.values) <= self._credit:
            return texts, ids
        if len(short := np.flatnonzero(np.diff(texts.offsets) <= self._credit)):
            start = int(short[self._random.randrange(len(short))])
            stop = int(np.searchsorted(texts.offsets, texts.offsets[start] + self._credit, "right")) - 1
            return texts.rows(start, stop), ids.rows(start, stop)
        text = texts[self._random.randrange(len(texts))][: self._credit].tobytes()
        sample = Ragged.from_strings([text.decode(errors="ignore")])
        return sample, self._fast.encode(sample)
