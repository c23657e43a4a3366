"""Chooses the written and the dropped records that the report shows, as view objects for the templates."""

from __future__ import annotations

import base64
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from shardsmith.core.wording import percent
from shardsmith.report import tracing, trails
from shardsmith.report.plain import relative_to_cwd
from shardsmith.report.spelling import Piece, Speller, joined
from shardsmith.report.summary import Source, Summary

if TYPE_CHECKING:
    from shardsmith.report.thumbnails import Thumbnail

SOURCES, SAMPLES, IMAGES = 8, 4, 18
DROPPED_PER_REASON, DROPPED_CHARACTERS = 4, 600

_Item = TypeVar("_Item")


class Token(NamedTuple):
    text: str
    kind: str
    tooltip: str


class Sample(NamedTuple):
    """A written record: its first tokens, or else its fields and perhaps an image."""

    source: str
    place: str
    split: str
    tokens: list[Token] | None = None
    length: int = 0
    omitted: int = 0
    """How many of its `length` tokens are not shown."""
    fields: Sequence[tuple[str, str]] = ()
    has_image: bool = False
    thumbnail: Thumbnail | None = None


class DroppedSample(NamedTuple):
    reason: str
    source: str
    place: str
    """The file and line, such as "data/a.jsonl, line 12"."""
    text: str


class DroppedGroup(NamedTuple):
    reason: str
    records: int
    """How many were dropped for this reason, in all splits."""
    samples: list[DroppedSample]


class _StoredSample(NamedTuple):
    source: str
    place: str
    split: str
    content: dict[str, Any]
    """As `samples.of_block` returns it."""


def samples(summary: Summary, cache: Path, speller: Speller | None) -> list[Sample]:
    """Return a few records from each of the largest sources. The sources take turns."""
    sources = sorted((own for own in summary.sources.values() if own.samples), key=lambda own: -own.lengths.total)
    sources, by_source = sources[:SOURCES], []
    for source in sources:
        with suppress(*trails.DAMAGE):  # A damaged cache is no reason to withhold the data set.
            stored = list(_load(source, cache, parts=-(-(SAMPLES if speller else IMAGES) // len(sources))))
            wanted = IMAGES if any("image" in sample.content for sample in stored) else SAMPLES
            by_source.append([_view(sample, speller) for sample in _spread(stored, -(-wanted // len(sources)))])
    return [sample for turn in zip_longest(*by_source) for sample in turn if sample]


def dropped_by_reason(dropped: Sequence[DroppedSample], summary: Summary) -> list[DroppedGroup]:
    """Return a few shortened samples for each reason, the most frequent reason first."""
    by_reason = defaultdict(list)
    for sample in dropped:
        by_reason[sample.reason].append(sample)
    groups = [
        DroppedGroup(reason, summary.total_of("dropped", reason), [*map(_shortened, _spread(own, DROPPED_PER_REASON))])
        for reason, own in by_reason.items()
    ]
    return sorted(groups, key=lambda group: (-group.records, group.reason))


def frequent_token(piece: Piece, share: float) -> Token:
    """Return a token that stands alone, with its white space made visible."""
    return Token(piece.text.translate(str.maketrans("\n\t ", "↵→␣")), piece.kind, f"id {piece.id}, {percent(share)}")


def _load(source: Source, cache: Path, parts: int) -> Iterator[_StoredSample]:
    """Yield the samples that jobs stored for some parts of a source, with their origins."""
    for name, trail in _spread(source.samples, parts):
        stored = json.loads((cache / name).read_bytes())
        origins = tracing.of_documents(cache, trail, [sample["row"] for sample in stored])
        for sample, origin in zip(stored, origins, strict=True):
            yield _StoredSample(origin.source, relative_to_cwd(str(origin)), trail["split"], sample)


def _spread(items: Sequence[_Item], count: int) -> list[_Item]:
    """Return up to `count` evenly spaced items."""
    count = min(count, len(items))
    return [items[(2 * number + 1) * len(items) // (2 * count)] for number in range(count)]


def _shortened(sample: DroppedSample) -> DroppedSample:
    text = sample.text if len(sample.text) <= DROPPED_CHARACTERS else f"{sample.text[:DROPPED_CHARACTERS]}…"
    return sample._replace(place=relative_to_cwd(sample.place), text=text)


def _view(stored: _StoredSample, speller: Speller | None) -> Sample:
    source, place, split, content = stored
    if speller:
        ids, length = content["ids"], content["length"]
        return Sample(source, place, split, list(_tokens(speller.pieces(ids))), length, omitted=length - len(ids))
    if "image" not in content:
        return Sample(source, place, split, fields=content["fields"])
    from shardsmith.report.thumbnails import thumbnail

    small = thumbnail(base64.b64decode(content["image"]))
    return Sample(source, place, split, fields=content["fields"], has_image=True, thumbnail=small)


def _tokens(pieces: list[Piece]) -> Iterator[Token]:
    """Yield the tokens of a text. Byte tokens that together make a character are shown as one."""
    for kind, run in groupby(pieces, lambda piece: piece.kind):
        pending: list[Piece] = []
        for piece in run:
            pending.append(piece)
            if kind == "bytes" and (text := joined(pending)):
                yield Token(text, kind, f"ids {', '.join(str(piece.id) for piece in pending)}")
                pending = []
        for piece in pending:
            yield Token(piece.text.replace("\n", "↵\n").replace("\t", "→"), kind, f"id {piece.id}")
