"""The index of the n-grams of test items, in which `overlap` looks up those of the training documents.

It is built through buckets on disk, and mapped by the jobs that use it.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.blocks import named, origins
from shardsmith.core.column_names import TEXT
from shardsmith.engine import sorted_runs
from shardsmith.sources.arrays import array_of
from shardsmith.steps.decontaminate import grams
from shardsmith.steps.decontaminate.grams import SHORTEST, Grams, Numbers, Shared
from shardsmith.steps.dedup.signatures import stretches
from shardsmith.steps.words import _words, words

BATCH_BYTES = 500_000
"""About so much text is cut into n-grams at a time."""
BUCKET_BITS = 6

_STRING = pa.large_string()
_TEXTS = pa.schema({"text": _STRING, "variant": _STRING})
_ENTRY = np.dtype([("hash", np.uint64), ("item", np.uint32)])
_Entries = tuple[NDArray[np.uint64], NDArray[np.uint32]]
"""Hashes of n-grams, and the item of each."""


class Files(NamedTuple):
    texts: Path
    hashes: Path
    items: Path
    rest: Path


@dataclass
class Coverage:
    """How many of a test set's items can be looked for."""

    items: int = 0
    too_short: int = 0
    too_common: int = 0


class GramIndex(NamedTuple):
    hashes: NDArray[np.uint64]
    """The hashes of the n-grams, in ascending order. A hash stands once for each test set that has it."""
    items: NDArray[np.uint32]
    """The number of the first item that has each, counted through all test sets."""
    sizes: list[int]
    """The sizes that the n-grams have, in words."""
    bloom: NDArray[np.uint64]
    """A Bloom filter of the first `anchor` words of every n-gram, so that a word of the corpus takes one look-up."""
    anchor: int
    long_sizes: list[int]
    """Those of the items that are looked for whole because all their n-grams are common."""
    long_anchors: NDArray[np.uint64]
    """The hashes of the first `anchor` words of those items, in ascending order."""
    longest_short: int
    """The greatest length of the items that are so short that only a whole document matches them."""
    starts: Numbers
    """The number of each test set's first item."""
    origins: NDArray[np.uint32]
    """The origin of each item in its test set."""

    @classmethod
    def load(cls, files: Files) -> "GramIndex":
        with np.load(files.rest) as saved:
            rest: dict[str, Any] = dict(saved)
        rest |= {name: rest[name].tolist() for name in ("sizes", "anchor", "long_sizes", "longest_short")}
        return cls(np.memmap(files.hashes, np.uint64, "r"), np.memmap(files.items, np.uint32, "r"), **rest)


def build(sets: list[Iterable[pa.RecordBatch]], ngrams: list[int], files: Files, scratch: Path) -> list[Coverage]:
    """Reads the items once to find the text that many share, and once more to index the rest. `scratch` is a folder."""
    surveys = [_Survey(ngram) for ngram in ngrams]
    with pa.OSFile(bytes(files.texts), "wb") as file, pa.ipc.new_file(file, _TEXTS) as writer:
        shared = [survey.read(blocks, writer, scratch) for survey, blocks in zip(surveys, sets, strict=True)]
    starts = arrays.running(np.array([survey.coverage.items for survey in surveys]))
    chooser = _Chooser(min(SHORTEST, *ngrams), _words.empty_bloom(sum(survey.grams for survey in surveys)))

    def chosen() -> Iterator[_Entries]:
        first = 0
        for batch in sorted_runs.each(files.texts):
            number = int(starts.searchsorted(first, "right")) - 1
            found = list(chooser.choose(batch, surveys[number], shared[number]))
            rows, hashes = (
                np.concatenate([batch.rows for batch in found]),
                np.concatenate([batch.hashes for batch in found]),
            )
            yield hashes, (rows + first).astype(np.uint32)
            first += len(batch)

    _write_table(_in_buckets(chosen(), scratch), starts, files)
    numbers = np.concatenate([np.zeros(0, np.uint32), *(origins for survey in surveys for origins in survey.origins)])
    with files.rest.open("wb") as target:
        np.savez(target, starts=starts, origins=numbers, **chooser.saved())
    return [survey.coverage for survey in surveys]


def texts_of(texts: Path, item: int) -> list[str]:
    """An item's text and its variant."""
    with pa.memory_map(bytes(texts)) as file:
        return [str(column[item].as_py()) for column in pa.ipc.open_file(file).read_all().columns]


@dataclass
class _Survey:
    """The first reading of a test set."""

    ngram: int
    coverage: Coverage = field(default_factory=Coverage)
    grams: int = 0
    origins: list[NDArray[np.uint32]] = field(default_factory=list)

    def read(self, blocks: Iterable[pa.RecordBatch], writer: pa.ipc.RecordBatchFileWriter, scratch: Path) -> Shared:
        """Items are told apart by a hash of their words, so that a repeated item does not pass for common text."""
        identities = [np.zeros(0, np.uint32)]

        def all_grams() -> Iterator[_Entries]:
            for batch in (batch for block in blocks for batch in self._batches(block)):
                writer.write_batch(batch)
                text, variant = map(words.of_unescaped, batch.columns)
                identities.append(identity := np.zeros(len(batch), np.uint32))
                worded = np.flatnonzero(np.diff(text.offsets))
                identity[worded] = grams.whole(text, worded).hashes.astype(np.uint32)
                for split in text, variant:
                    found = grams.of_items(split, self.ngram)
                    self.grams += len(found.hashes)
                    yield found.hashes, identity[found.rows]

        hashes, counts = zip(
            *(grams.shared_counts(*bucket) for bucket in _in_buckets(all_grams(), scratch)), strict=True
        )
        return Shared(np.concatenate(hashes), np.concatenate(counts), len(np.unique(np.concatenate(identities))))

    def _batches(self, block: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        self.origins.append(origins(block).copy())
        self.coverage.items += len(block)
        text, *variant = (block[name] for name in named(block.schema, TEXT))
        batch = pa.record_batch([text, *(variant or [array_of([b""] * len(block), _STRING)])], schema=_TEXTS)
        return (batch[start:stop] for start, stop in stretches(arrays.offsets(text)[1:] // BATCH_BYTES))


class _Chooser:
    """Chooses the n-grams to look for, and gathers what the `GramIndex` has besides them."""

    def __init__(self, anchor: int, bloom: NDArray[np.uint64]) -> None:
        self._anchor, self._bloom, self._longest_short = anchor, bloom, 0
        self._sizes, self._long_sizes, self._long_anchors = set[int](), set[int](), set[int]()

    def choose(self, batch: pa.RecordBatch, survey: _Survey, shared: Shared) -> Iterator[Grams]:
        for name in _TEXTS.names:
            split = words.of_unescaped(batch[name])
            sizes = grams.sizes_of(split)
            found, combined, common = grams.telling(split, survey.ngram, shared)
            self._sizes.update(np.flatnonzero(np.bincount(sizes.clip(max=survey.ngram)[found.rows])).tolist())
            self._add_anchors(split, found)
            yield found
            if name == "text":
                yield self._long_items(split, combined, sizes[combined])
                is_short = sizes < min(SHORTEST, survey.ngram)
                yield self._short_items(split, np.flatnonzero(is_short & (np.diff(split.offsets) > 0)))
                survey.coverage.too_short += int(np.count_nonzero(is_short))
                survey.coverage.too_common += len(common)

    def _add_anchors(self, split: words.Words, found: Grams) -> NDArray[np.uint64]:
        _words.add_to_bloom(self._bloom, anchors := _words.ngrams(split.hashes, found.starts, self._anchor))
        return anchors

    def _long_items(self, split: words.Words, rows: Numbers, sizes: Numbers) -> Grams:
        found = grams.at(split, rows, split.offsets[rows], sizes)
        self._long_sizes.update(sizes.tolist())
        self._long_anchors.update(self._add_anchors(split, found).tolist())
        return found

    def _short_items(self, split: words.Words, rows: Numbers) -> Grams:
        found = grams.whole(split, rows)
        self._longest_short = int(found.lengths.max(initial=self._longest_short))
        return found

    def saved(self) -> dict[str, Any]:
        return {
            "sizes": np.array(sorted(self._sizes), np.int64),
            "bloom": self._bloom,
            "anchor": self._anchor,
            "long_sizes": np.array(sorted(self._long_sizes), np.int64),
            "long_anchors": np.array(sorted(self._long_anchors), np.uint64),
            "longest_short": self._longest_short,
        }


def _in_buckets(given: Iterable[_Entries], folder: Path) -> Iterator[_Entries]:
    """The same entries, by the first bits of their hashes. Within a bucket they keep their order."""
    with ExitStack() as stack:
        files = [stack.enter_context(TemporaryFile(dir=folder)) for _ in range(1 << BUCKET_BITS)]
        for hashes, items in given:
            buckets = (hashes >> np.uint64(64 - BUCKET_BITS)).astype(np.uint8)
            order, entries = np.argsort(buckets, kind="stable"), np.empty(len(hashes), _ENTRY)
            entries["hash"], entries["item"] = hashes[order], items[order]
            bounds = arrays.running(np.bincount(buckets, minlength=len(files)))
            for file, (start, stop) in zip(files, pairwise(bounds), strict=True):
                file.write(entries[start:stop].tobytes())
        for file in files:
            file.seek(0)
            entries = np.frombuffer(file.read(), _ENTRY)
            yield entries["hash"].copy(), entries["item"].copy()


def _write_table(buckets: Iterable[_Entries], starts: Numbers, files: Files) -> None:
    with files.hashes.open("wb") as hashes_file, files.items.open("wb") as items_file:
        for hashes, items in buckets:
            order = np.argsort(hashes, kind="stable")
            hashes, items = hashes[order], items[order]
            test_sets, is_first = starts.searchsorted(items, "right"), np.ones(len(hashes), np.bool_)
            is_first[1:] = (hashes[1:] != hashes[:-1]) | (test_sets[1:] != test_sets[:-1])
            hashes_file.write(hashes[is_first].data)
            items_file.write(items[is_first].data)
