"""The index of the n-grams of test items, in which `overlap` looks up those of the training documents."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.blocks import origins
from shardsmith.corpus import _words, digests, texts, words

SHORTEST = 8
"""An item that is shorter than an n-gram is looked for whole, if it has this many words."""
COMMON = 10
"""An n-gram that stands in more items of a test set than this, such as their instruction, proves nothing."""

_ITEMS = pa.schema({"text": pa.large_string(), "origin": pa.uint32()})


class Grams(NamedTuple):
    """N-grams of one length. A hash stands once for each test set that has it."""

    hashes: NDArray[np.uint64]
    """In ascending order."""
    items: NDArray[np.uint32]
    """The number of the first item that has each, counted through all test sets."""


class Coverage(NamedTuple):
    """Of a test set's items."""

    items: int
    too_short: int
    too_common: int


@dataclass(frozen=True)
class Index:
    grams: dict[int, Grams]
    """By their length."""
    bloom: NDArray[np.uint64]
    """A Bloom filter of the first `anchor` words of every n-gram, so that a word of the corpus takes one look-up."""
    anchor: int
    starts: NDArray[np.int64]
    """The number of each test set's first item."""
    origins: NDArray[np.uint32]
    """Of each item, in its test set."""

    def save(self, path: Path) -> None:
        saved: dict[str, Any] = {name: getattr(self, name) for name in ("bloom", "anchor", "starts", "origins")}
        for length, own in self.grams.items():
            saved |= {f"hashes_{length}": own.hashes, f"items_{length}": own.items}
        with path.open("wb") as file:
            np.savez(file, lengths=np.array(list(self.grams), np.int64), **saved)

    @classmethod
    def load(cls, path: Path) -> "Index":
        with np.load(path) as saved:
            grams = {n: Grams(saved[f"hashes_{n}"], saved[f"items_{n}"]) for n in saved["lengths"].tolist()}
            return cls(grams, saved["bloom"], int(saved["anchor"]), saved["starts"], saved["origins"])


def build(sets: list[Iterable[pa.RecordBatch]], ngrams: list[int], index: Path, items: Path) -> list[Coverage]:
    """Writes the `Index`, and the items' texts with a batch for each test set."""
    anchor, anchors, coverage = min(SHORTEST, *ngrams), [np.zeros(0, np.uint64)], list[Coverage]()
    found: dict[int, list[Grams]] = {}
    numbers = []
    with pa.OSFile(bytes(items), "wb") as file, pa.ipc.new_file(file, _ITEMS) as writer:
        for blocks, ngram in zip(sets, ngrams, strict=True):
            writer.write_batch(batch := _items(blocks))
            split, first = words.of_texts(batch["text"]), sum(own.items for own in coverage)
            lengths, is_distinct = np.diff(split.offsets), _are_distinct(split)
            chosen = {n: split.offsets[:-1][is_distinct & (lengths == n)] for n in range(SHORTEST, ngram)}
            chosen[ngram], too_common = _telling(split, np.flatnonzero(is_distinct & (lengths >= ngram)), ngram)
            for length, starts in chosen.items():
                hashes = _words.ngrams(split.hashes, starts, length)
                owners = (split.offsets.searchsorted(starts, "right") - 1 + first).astype(np.uint32)
                hashes, places = np.unique(hashes, return_index=True)
                found.setdefault(length, []).append(Grams(hashes, owners[places]))
                anchors.append(_words.ngrams(split.hashes, starts, anchor))
            numbers.append(arrays.numbers(batch["origin"]))
            coverage.append(Coverage(len(batch), int(np.count_nonzero(lengths < min(SHORTEST, ngram))), too_common))
    grams = {length: merged for length, own in found.items() if len((merged := _merged(own)).hashes)}
    starts = arrays.running(np.array([own.items for own in coverage]))
    Index(grams, _words.bloom_filter(np.concatenate(anchors)), anchor, starts, np.concatenate(numbers)).save(index)
    return coverage


def text_of(items: Path, test_set: int, row: int) -> str:
    with pa.memory_map(bytes(items)) as file:
        return str(pa.ipc.open_file(file).get_batch(test_set)["text"][row].as_py())


def _items(blocks: Iterable[pa.RecordBatch]) -> pa.RecordBatch:
    own = [[texts.of_records(block, None), arrays.of_numbers(origins(block))] for block in blocks]
    empty = [pa.nulls(0, type) for type in _ITEMS.types]
    return pa.concat_batches([pa.RecordBatch.from_arrays(columns, schema=_ITEMS) for columns in (empty, *own)])


def _are_distinct(split: words.Words) -> NDArray[np.bool_]:
    """False for an item with the words of an earlier one, so that a repeated item does not pass for common text."""
    block = pa.record_batch({"words": arrays.of_lists(arrays.of_numbers(split.hashes), split.offsets)})
    is_distinct = np.zeros(len(block), np.bool_)
    is_distinct[np.unique(digests.of_records(block)[:, 0], return_index=True)[1]] = True
    return is_distinct


def _telling(split: words.Words, items: NDArray[np.intp], ngram: int) -> tuple[NDArray[np.int64], int]:
    """The starts of the n-grams of these items that would prove an overlap, and how many items have none.

    The end of an instruction and one word of a question are not common, but prove no more than the instruction does.
    So most words of an n-gram must lie outside common ones; or, where an item has no such n-gram, as many as can.
    """
    counts = np.diff(split.offsets)[items] - ngram + 1
    bounds = arrays.running(counts)
    starts = np.arange(bounds[-1]) + np.repeat(split.offsets[items] - bounds[:-1], counts)
    is_common = _are_common(_words.ngrams(split.hashes, starts, ngram), bounds)
    if not is_common.any():
        return starts, 0
    is_own = np.ones(len(split.hashes), np.bool_)
    for place in range(ngram):
        is_own[starts[is_common] + place] = False
    running = arrays.running(is_own)
    own = running[starts + ngram] - running[starts]
    most = np.maximum.reduceat(own, bounds[:-1])
    return starts[own >= np.repeat(most.clip(1, ngram // 2 + 1), counts)], int(np.count_nonzero(most == 0))


def _are_common(hashes: NDArray[np.uint64], bounds: NDArray[np.int64]) -> NDArray[np.bool_]:
    """`bounds` parts the n-grams by item."""
    ordered = np.sort(hashes)
    frequent = np.unique(ordered[COMMON:][ordered[COMMON:] == ordered[:-COMMON]])
    is_common = np.zeros(len(hashes), np.bool_)
    if len(frequent):
        kinds = frequent.searchsorted(hashes).clip(max=len(frequent) - 1)
        places = np.flatnonzero(frequent[kinds] == hashes)
        kinds, items = kinds[places], bounds.searchsorted(places, "right")
        is_common[places] = np.bincount(np.unique(kinds << 32 | items) >> 32)[kinds] > COMMON
    return is_common


def _merged(grams: list[Grams]) -> Grams:
    hashes, items = np.concatenate([own.hashes for own in grams]), np.concatenate([own.items for own in grams])
    order = np.argsort(hashes, kind="stable")
    return Grams(hashes[order], items[order])
