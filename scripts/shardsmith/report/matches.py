"""Dropped records beside what they match: the near-copy that was kept, or the test item."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shardsmith.engine.evidence import CONTAMINATED, EXAMPLES, NEAR_DUPLICATE
from shardsmith.report import drops, gallery, origins
from shardsmith.report.plain import relative_to_cwd
from shardsmith.report.spelling import Speller
from shardsmith.report.summary import Summary


class Side(NamedTuple):
    source: str
    place: str
    text: list[str]
    """The text before the shared words, those words, and the text after them."""


class Match(NamedTuple):
    dropped: Side
    other: Side
    similarity: float


def of(summary: Summary, cache: Path, speller: Speller | None) -> dict[str, list[Match]]:
    """A few for each of the two reasons."""
    found = {}
    for reason in NEAR_DUPLICATE, CONTAMINATED:
        with suppress(*origins.DAMAGE):
            found[reason] = list(_matches(summary, reason, cache, speller))
    return found


def _matches(summary: Summary, reason: str, cache: Path, speller: Speller | None) -> Iterator[Match]:
    parts = drops.matched_parts(summary.accounts, summary.test_sets)[reason]
    evidence = [
        (own.origins, own.metrics.evidence[reason]) for own in summary.accounts if reason in own.metrics.evidence
    ]
    samples = {(own.part, sample.origin): sample for _, own in evidence for sample in own.samples}

    def side(part: origins.PartOrigins | None, origin: int, text: list[str]) -> Side:
        place = str(part.locate(cache, [origin])[0]) if part and part.file else "origin unknown"
        return Side(part.source if part else "", relative_to_cwd(place), text)

    examples = [(part, own.part, example) for part, own in evidence for example in own.examples]
    for part, number, example in gallery.spread(examples, EXAMPLES):
        keys = (number, example.origin), (example.other_part, example.other_origin)
        texts = example.excerpts or [[gallery.text_of(samples[key], speller), "", ""] for key in keys]
        other = side(parts[str(example.other_part)], example.other_origin, texts[1])
        yield Match(side(part, example.origin, texts[0]), other, example.similarity)
