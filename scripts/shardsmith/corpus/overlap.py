"""Finds the documents of a part that share an n-gram with a test item."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core.blocks import origins
from shardsmith.corpus import _words, items, texts, words
from shardsmith.corpus.items import Index
from shardsmith.stages.drops import ENTRY
from shardsmith.stages.evidence import EXAMPLES, Example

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
    blocks: Iterable[pa.RecordBatch], field: str | None, index: Index, texts_file: Path, target: Path
) -> Findings:
    """Writes the documents that overlap as `drops.ENTRY`, each with an item of the first test set that it meets."""
    findings, entries = Findings([0] * (len(index.starts) - 1)), [np.zeros(0, ENTRY)]
    for block in filter(len, blocks):
        numbers, own = origins(block), texts.of_records(block, field)
        findings.origins = max(findings.origins, int(numbers.max()) + 1)
        if not len(hits := hits_in(words.of_texts(own), index)):
            continue
        findings.hits = (findings.hits + np.bincount(hits["test_set"], minlength=len(findings.hits))).tolist()
        hits = hits[np.diff(hits["row"], prepend=-1) != 0]
        entries.append(found := np.zeros(len(hits), ENTRY))
        found["record"], found["other_part"] = numbers[hits["row"]], hits["test_set"]
        found["other_origin"] = index.origins[hits["item"]]
        for row, test_set, item, start, length in hits[: EXAMPLES - len(findings.examples)].tolist():
            item_text = items.text_of(texts_file, test_set, item - int(index.starts[test_set]))
            excerpts = _excerpts(own[row].as_py(), item_text, start, length)
            findings.examples.append(Example(int(numbers[row]), test_set, int(index.origins[item]), 0, excerpts))
    every = np.concatenate(entries)
    with target.open("wb") as file:
        np.save(file, every[np.argsort(every["record"])])
    return findings


def hits_in(split: words.Words, index: Index) -> NDArray[np.void]:
    """For each text and each test set that it overlaps with, in that order: the first n-gram that they share."""
    candidates = _words.candidates(split.hashes, index.anchor, index.bloom)
    rows = split.offsets.searchsorted(candidates, "right") - 1
    room, found = split.offsets[rows + 1] - candidates, [np.zeros(0, _HIT)]
    for length, grams in index.grams.items():
        alive = np.flatnonzero(room >= length)
        hashes = _words.ngrams(split.hashes, candidates[alive], length)
        places = grams.hashes.searchsorted(hashes)
        while len(alive):  # once for each test set that has the n-gram
            is_hit = (places < len(grams.hashes)) & (grams.hashes.take(places, mode="clip") == hashes)
            alive, hashes, places = alive[is_hit], hashes[is_hit], places[is_hit]
            hits = np.zeros(len(alive), _HIT)
            hits["row"], hits["item"], hits["length"] = rows[alive], grams.items[places], length
            hits["test_set"] = index.starts.searchsorted(hits["item"], "right") - 1
            hits["start"] = candidates[alive] - split.offsets[hits["row"]]
            found.append(_firsts(hits))
            places += 1
    return _firsts(np.concatenate(found))


def _firsts(hits: NDArray[np.void]) -> NDArray[np.void]:
    hits = hits[np.lexsort((hits["start"], hits["test_set"], hits["row"]))]
    return hits.compress((np.diff(hits["row"], prepend=-1) != 0) | (np.diff(hits["test_set"], prepend=-1) != 0))


def _excerpts(document: str, item: str, start: int, length: int) -> list[list[str]]:
    wanted = _words.ngrams(words.of_text(document), np.array([start], np.int64), length)
    own = words.of_text(item)
    place = int(np.argmax(_words.ngrams(own, np.arange(len(own) - length + 1), length) == wanted))
    return [_excerpt(document, start, length), _excerpt(item, place, length)]


def _excerpt(text: str, start: int, length: int) -> list[str]:
    """The text before, of and after `length` words. The splitter keeps no places, so they are found by bisection."""
    low = bisect_left(range(len(text)), start + 1, key=lambda size: len(words.of_text(text[:size]))) - 1
    rest = text[low : low + 100 * length]
    shared = words.of_text(rest)[:length].tolist()
    high = low + next(size for size in range(len(rest) + 1) if words.of_text(rest[:size]).tolist() == shared)
    before, after = text[max(0, low - CONTEXT) : low], text[high : high + CONTEXT]
    return ["…" * (low > CONTEXT) + before, text[low:high], after + "…" * (high + CONTEXT < len(text))]
