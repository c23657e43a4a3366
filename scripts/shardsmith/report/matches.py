"""Dropped records beside what they match: the copy that was kept or seen before, or the test item."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shardsmith.engine.evidence import CONTAMINATED, EXAMPLES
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
    label: str
    """What the other side is."""


def of(summary: Summary, cache: Path, speller: Speller | None, masked: Callable[[str], str]) -> dict[str, list[Match]]:
    """Return a few for each reason that has matches."""
    found = {}
    for reason, parts in drops.matched_parts(summary.accounts, summary.test_sets, summary.seen).items():
        with suppress(*origins.DAMAGE):
            found[reason] = [
                Match(_masked(dropped, masked), _masked(other, masked), label)
                for dropped, other, label in _matches(summary, reason, parts, cache, speller)
            ]
    return found


def _masked(side: Side, masked: Callable[[str], str]) -> Side:
    """The shared words lose their mark if it starts or ends within something that is masked."""
    whole, pieces = masked("".join(side.text)), list(map(masked, side.text))
    return side._replace(text=pieces if "".join(pieces) == whole else [whole, "", ""])


def _matches(
    summary: Summary, reason: str, parts: dict[str, origins.PartOrigins], cache: Path, speller: Speller | None
) -> Iterator[Match]:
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
        # The text of a document that counts as seen is not kept.
        shown = (gallery.text_of(samples[key], speller) if key in samples else "" for key in keys)
        texts = example.excerpts or [[text, "", ""] for text in shown]
        other = side(parts.get(str(example.other_part)), example.other_origin, texts[1])
        label = "seen before" if str(example.other_part) in summary.seen else "kept"
        label += f", similarity {example.similarity:.2f}" * bool(example.similarity)
        yield Match(side(part, example.origin, texts[0]), other, "test item" if reason == CONTAMINATED else label)
