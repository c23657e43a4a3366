"""Finds the documents of a part that share an n-gram with a test item."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core.blocks import origins
from shardsmith.engine import texts
from shardsmith.engine.drops import ENTRY
from shardsmith.engine.evidence import EXAMPLES, Example
from shardsmith.steps.decontaminate import grams, items
from shardsmith.steps.decontaminate.items import GramIndex
from shardsmith.steps.words import _words, words

CONTEXT = 160
"""The characters that an excerpt has on either side of the shared words."""

_HIT = np.dtype([(name, np.int64) for name in ("row", "test_set", "item", "start", "length")])


@dataclass
class Findings:
    """Of one part, besides the list of its documents that overlap."""

    hits: list[int]
    """The number of those for each test set."""
    origins: int = 0
    """One more than the part's highest."""
    examples: list[Example] = field(default_factory=list)


def screen(
    blocks: Iterable[pa.RecordBatch], field: str | None, index: GramIndex, texts_file: Path, target: Path
) -> Findings:
    """Writes the documents that overlap as `drops.ENTRY`, each with an item of the first test set that it meets."""
    findings, entries = Findings([0] * (len(index.starts) - 1)), [np.zeros(0, ENTRY)]
    for block in filter(len, blocks):
        numbers, block_texts = origins(block), texts.of_records(block, field)
        findings.origins = max(findings.origins, int(numbers.max()) + 1)
        if not len(hits := hits_in(words.of_unescaped(block_texts), index)):
            continue
        findings.hits = (findings.hits + np.bincount(hits["test_set"], minlength=len(findings.hits))).tolist()
        hits = hits[np.diff(hits["row"], prepend=-1) != 0]
        entries.append(found := np.zeros(len(hits), ENTRY))
        found["record"], found["other_part"] = numbers[hits["row"]], hits["test_set"]
        found["other_origin"] = index.origins[hits["item"]]
        for row, test_set, item, start, length in hits[: EXAMPLES - len(findings.examples)].tolist():
            excerpts = _excerpts(block_texts[row].as_py(), items.texts_of(texts_file, item), start, length)
            findings.examples.append(Example(int(numbers[row]), test_set, int(index.origins[item]), 0, excerpts))
    every = np.concatenate(entries)
    with target.open("wb") as file:
        np.save(file, every[np.argsort(every["record"])])
    return findings


def hits_in(split: words.Words, index: GramIndex) -> NDArray[np.void]:
    """For each text and each test set that it overlaps with, in that order: the first n-gram that they share."""
    found = [np.zeros(0, _HIT)]
    for candidates in _candidates(split, index):
        alive, places = grams.find(index.hashes, candidates.hashes)
        while len(alive):  # once for each test set that has the n-gram
            hits = np.zeros(len(alive), _HIT)
            hits["row"], hits["length"] = candidates.rows[alive], candidates.lengths[alive]
            hits["item"], hits["start"] = index.items[places], candidates.starts[alive] - split.offsets[hits["row"]]
            hits["test_set"] = index.starts.searchsorted(hits["item"], "right") - 1
            found.append(_firsts(hits))
            places = places + 1
            is_hit = (places < len(index.hashes)) & (index.hashes.take(places, mode="clip") == candidates.hashes[alive])
            alive, places = alive[is_hit], places[is_hit]
    return _firsts(np.concatenate(found))


def _candidates(split: words.Words, index: GramIndex) -> Iterator[grams.Grams]:
    """The n-grams that may be in the index."""
    starts = _words.candidates(split.hashes, index.anchor, index.bloom)
    rows = split.offsets.searchsorted(starts, "right") - 1
    yield from (grams.at(split, rows, starts, size) for size in index.sizes)
    if index.long_sizes:
        anchored, _ = grams.find(index.long_anchors, _words.ngrams(split.hashes, starts, index.anchor))
        yield from (grams.at(split, rows[anchored], starts[anchored], size) for size in index.long_sizes)
    lengths = np.diff(split.offsets)
    yield grams.whole(split, np.flatnonzero((lengths > 0) & (lengths <= index.longest_short)))


def _firsts(hits: NDArray[np.void]) -> NDArray[np.void]:
    hits = hits[np.lexsort((hits["start"], hits["test_set"], hits["row"]))]
    return hits.compress((np.diff(hits["row"], prepend=-1) != 0) | (np.diff(hits["test_set"], prepend=-1) != 0))


def _excerpts(document: str, forms: list[str], start: int, length: int) -> list[list[str]]:
    """`forms` are the item's text and its variant, one of which has the shared words."""
    wanted = _words.ngrams(_words_of(document), np.array([start], np.int64), length)

    def places(form: str) -> list[int]:
        hashes = _words_of(form)
        return np.flatnonzero(_words.ngrams(hashes, np.arange(len(hashes) - length + 1), length) == wanted).tolist()

    item, place = next(((form, place) for form in forms for place in places(form)), (forms[0], 0))
    return [_excerpt(document, start, length), _excerpt(item, place, length)]


def _words_of(text: str) -> NDArray[np.uint64]:
    return words.of_text(text, escapes=True)


def _excerpt(text: str, start: int, length: int) -> list[str]:
    """The text before, of and after `length` words. The splitter keeps no places, so they are found by bisection."""
    low = bisect_left(range(len(text)), start + 1, key=lambda size: len(_words_of(text[:size]))) - 1
    rest = text[low : low + 100 * length]
    shared = _words_of(rest)[:length].tolist()
    high = low + next(size for size in range(len(rest) + 1) if _words_of(rest[:size]).tolist() == shared)
    before, after = text[max(0, low - CONTEXT) : low], text[high : high + CONTEXT]
    return ["…" * (low > CONTEXT) + before, text[low:high], after + "…" * (high + CONTEXT < len(text))]
