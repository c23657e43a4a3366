"""The n-grams of test items, and which of them would prove an overlap. Sizes are in whole words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.steps.words import _words
from shardsmith.steps.words._words import WORD_WEIGHT
from shardsmith.steps.words.words import Words

SHORTEST = 8
"""An item that is shorter than an n-gram is looked for whole within a document, if it has this many words."""
COMMON = 10
"""Text that more items of a test set share than this is their instruction, unless it is long enough for a passage."""
PASSAGE = 40
"""A passage has at least this many words, and at least one for each item that has it."""
NEARLY_ALL, LONE_PASSAGE, LONE_WORDS_PER_ITEM = 0.9, 100, 5
"""Text that nearly all items share is more likely an instruction, so it must be longer than that."""

Numbers = NDArray[np.int64]


class Grams(NamedTuple):
    rows: Numbers
    """The text of each, in ascending order."""
    starts: Numbers
    lengths: Numbers
    """In a script without spaces, a length is greater than the size."""
    hashes: NDArray[np.uint64]

    def where(self, mask: NDArray[np.bool_]) -> "Grams":
        return Grams(self.rows[mask], self.starts[mask], self.lengths[mask], self.hashes[mask])


class Shared(NamedTuple):
    """The n-grams that more than `COMMON` items of a test set have."""

    hashes: NDArray[np.uint64]
    """The hashes, in ascending order."""
    counts: Numbers
    items: int
    """The number of different items in the test set."""


def sizes_of(split: Words) -> Numbers:
    return np.diff(arrays.running(split.weights)[split.offsets]) // WORD_WEIGHT


def at(split: Words, rows: Numbers, starts: Numbers, sizes: int | Numbers) -> Grams:
    """The n-grams from these starts, where they end within their texts."""
    lengths = _words.lengths(split.weights, starts, split.offsets[rows + 1], sizes)
    fitting = np.flatnonzero(lengths)
    rows, starts, lengths = rows[fitting], starts[fitting], lengths[fitting]
    return Grams(rows, starts, lengths, _words.ngrams(split.hashes, starts, lengths))


def of_items(split: Words, ngram: int) -> Grams:
    """An item that is shorter than `ngram` is one n-gram, and one that is too short has none."""
    sizes, rows = sizes_of(split), np.repeat(np.arange(len(split.offsets) - 1), np.diff(split.offsets))
    return at(split, rows, np.arange(len(rows)), sizes.clip(min(SHORTEST, ngram), ngram)[rows])


def whole(split: Words, rows: Numbers) -> Grams:
    """Each of these texts as one n-gram. Its hash is inverted, so that it equals only another whole text."""
    starts, lengths = split.offsets[rows], np.diff(split.offsets)[rows]
    return Grams(rows, starts, lengths, ~_words.ngrams(split.hashes, starts, lengths))


def shared_counts(hashes: NDArray[np.uint64], items: NDArray[np.uint32]) -> tuple[NDArray[np.uint64], Numbers]:
    """The hashes that more than `COMMON` different items have, in ascending order, and how many have each."""
    ordered = np.sort(hashes)
    frequent = np.unique(ordered[COMMON:][ordered[COMMON:] == ordered[:-COMMON]])
    found, places = find(frequent, hashes)
    pairs = np.sort(places << 32 | items[found])
    counts = np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=len(frequent))
    return frequent[counts > COMMON], counts[counts > COMMON]


def find(ordered: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> tuple[Numbers, Numbers]:
    """The numbers of the hashes that are in `ordered`, and their first places there."""
    if not len(ordered):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    order = np.argsort(hashes)  # Searches in order miss the processor's caches far less often.
    places = ordered.searchsorted(hashes := hashes[order])
    is_found = ordered.take(places, mode="clip") == hashes
    return order[is_found], places[is_found]


def telling(split: Words, ngram: int, shared: Shared) -> tuple[Grams, Numbers, Numbers]:
    """The n-grams that would prove an overlap; the items that only combine common phrases; and those that are one.

    The end of an instruction and one word of a question are not common, but prove no more than the instruction does.
    So most words of an n-gram must lie outside instructions; or, where an item has no such n-gram, as many as can.
    """
    grams = of_items(split, ngram)
    found, places = find(shared.hashes, grams.hashes)
    if not len(found):
        return grams, found, found
    counts = np.zeros(len(grams.hashes), np.int64)
    counts[found] = shared.counts[places]
    is_new_row = np.diff(grams.rows, prepend=-1) != 0
    is_new_stretch = is_new_row | (np.diff(counts, prepend=0) != 0)
    instructions = grams.where((counts > 0) & ~_are_passages(split, grams, counts, is_new_stretch, shared.items))
    size = len(split.hashes) + 1
    edges = np.bincount(instructions.starts, minlength=size)
    edges -= np.bincount(instructions.starts + instructions.lengths, minlength=size)
    running = arrays.running(split.weights * (edges.cumsum()[:-1] == 0))
    outside, firsts = running[grams.starts + grams.lengths] - running[grams.starts], np.flatnonzero(is_new_row)
    most = np.maximum.reduceat(outside, firsts)
    needed = most.clip(1, (ngram // 2 + 1) * WORD_WEIGHT)[is_new_row.cumsum() - 1]
    rows, is_combined = grams.rows[firsts], np.add.reduceat(is_new_stretch, firsts) > 1
    return grams.where(outside >= needed), rows[(most == 0) & is_combined], rows[(most == 0) & ~is_combined]


def _are_passages(
    split: Words, grams: Grams, counts: Numbers, is_new_stretch: NDArray[np.bool_], items: int
) -> NDArray[np.bool_]:
    """A stretch is a row of n-grams that equally many items have, so it ends where a passage follows an instruction."""
    firsts = np.flatnonzero(is_new_stretch)
    lasts, counts, running = np.append(firsts[1:], len(counts)) - 1, counts[firsts], arrays.running(split.weights)
    sizes = (running[grams.starts[lasts] + grams.lengths[lasts]] - running[grams.starts[firsts]]) // WORD_WEIGHT
    is_lone = counts > NEARLY_ALL * items
    needed = np.where(is_lone, np.maximum(LONE_PASSAGE, LONE_WORDS_PER_ITEM * counts), np.maximum(PASSAGE, counts))
    return np.repeat(sizes >= needed, lasts - firsts + 1)
