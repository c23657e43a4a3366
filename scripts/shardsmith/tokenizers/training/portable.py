"""The compiled table's work in Arrow and NumPy, for a machine without a compiler. The results are the same."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.tokenizers.training.words import Words


def _summed(runs: list[Words]) -> Words:
    encoded = pa.concat_arrays([run.to_arrow() for run in runs]).dictionary_encode()
    counts = np.zeros(len(encoded.dictionary), np.int64)
    np.add.at(counts, np.from_dlpack(encoded.indices).view(np.int32), np.concatenate([run.counts for run in runs]))
    return Words.from_arrow(encoded.dictionary, counts)


class PortableTable:
    def __init__(self) -> None:
        self._runs = [Words(np.empty(0, np.uint8), np.zeros(1, np.int64), np.empty(0, np.int64))]
        self._load = 0  # too high while several runs have the same word

    def add_words(self, values: NDArray[np.uint8], offsets: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        if len(counts):
            self._runs.append(_summed([Words(values, offsets, counts)]))
            self._load += int(self._runs[-1].loads().sum())

    def add_cut(
        self,
        text: NDArray[np.uint8],
        offsets: NDArray[np.int64],
        kinds: NDArray[np.uint8],
        seams: NDArray[np.uint8],
        longest: int,
    ) -> None:
        leads = np.append(np.flatnonzero(text & 0xC0 != 0x80), len(text))
        kind = kinds[np.frombuffer(str(text.data, "utf-8").encode("utf-32-le"), "<u4")]
        is_bound = np.zeros(len(text) + 1, bool)
        is_bound[leads[1:-1]] = seams[kind[:-1], kind[1:]]
        is_bound[offsets] = True
        bounds = np.flatnonzero(is_bound)
        for word in np.flatnonzero(np.diff(bounds) > longest):
            is_bound[leads[np.searchsorted(leads, np.arange(bounds[word], bounds[word + 1], longest))]] = True
        bounds = np.flatnonzero(is_bound)
        self.add_words(text, bounds, np.ones(len(bounds) - 1, np.int64))

    def exceeds(self, limit: int) -> bool:
        if self._load > limit:
            self._sum()
        return self._load > limit

    def export(self) -> tuple[Any, Any, Any]:
        self._sum()
        words = self._runs.pop()
        return words.values, words.offsets, words.counts

    def _sum(self) -> None:
        if len(self._runs) > 1:
            self._runs = [_summed(self._runs)]
            self._load = int(self._runs[0].loads().sum())
