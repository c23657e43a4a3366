"""Chooses the written and the dropped records that the report shows, as view objects for the templates."""

from __future__ import annotations

import base64
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from shardsmith.core import serial
from shardsmith.core.wording import percent
from shardsmith.engine import samples as stored_samples
from shardsmith.report import origins
from shardsmith.report.origins import Account
from shardsmith.report.plain import relative_to_cwd, with_class
from shardsmith.report.spelling import Piece, Speller, joined
from shardsmith.report.summary import Source, Summary

if TYPE_CHECKING:
    from shardsmith.report.thumbnails import Thumbnail

SOURCES, SAMPLES, IMAGES = 8, 4, 18
DROPPED_PER_REASON, DROPPED_CHARACTERS = 4, 600
_CAPTIONS = "caption", "text", "txt"

_Item = TypeVar("_Item")


class Token(NamedTuple):
    text: str
    kind: str
    tooltip: str
    is_trained: bool = True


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
    caption: str = ""


class DroppedSample(NamedTuple):
    reason: str
    source: str
    place: str
    """The file and line, such as "data/a.jsonl, line 12"."""
    text: str
    note: str = ""


class DroppedGroup(NamedTuple):
    reason: str
    records: int
    """How many were dropped for this reason, in all splits."""
    samples: list[DroppedSample]


class _StoredSample(NamedTuple):
    source: str
    place: str
    split: str
    content: stored_samples.Sample


def samples(summary: Summary, cache: Path, speller: Speller | None) -> list[Sample]:
    """Return a few records from each of the largest sources. The sources take turns."""
    sources = sorted((own for own in summary.sources.values() if own.sampled), key=lambda own: -own.lengths.total)
    sources, by_source = sources[:SOURCES], []
    for source in sources:
        with suppress(*origins.DAMAGE):  # A damaged cache is no reason to withhold the data set.
            stored = list(_load(source, cache, parts=-(-(SAMPLES if speller else IMAGES) // len(sources))))
            wanted = IMAGES if any(sample.content.image for sample in stored) else SAMPLES
            by_source.append([_view(sample, speller, summary) for sample in spread(stored, -(-wanted // len(sources)))])
    return [sample for turn in zip_longest(*by_source) for sample in turn if sample]


def dropped(summary: Summary, cache: Path, speller: Speller | None) -> Iterator[DroppedSample]:
    """Yield some of the dropped records for each reason, from parts that are spread over the corpus."""
    by_reason = defaultdict(list)
    for account in summary.accounts:
        for reason in account.metrics.counts.dropped:
            by_reason[reason].append(account)
    for reason, accounts in by_reason.items():
        for account in spread(accounts, DROPPED_PER_REASON):
            with suppress(*origins.DAMAGE):
                if reason == "invalid":
                    for file, line, problem in account.rejected(cache)[:DROPPED_PER_REASON]:
                        yield DroppedSample(reason, str(account.source), f"{file}, line {line}", problem)
                stored = account.metrics.dropped.get(reason, [])
                for sample, place in zip(stored, places(account, stored, cache), strict=True):
                    yield DroppedSample(reason, str(account.source), place, text_of(sample, speller), sample.note)


def text_of(sample: stored_samples.Sample, speller: Speller | None) -> str:
    lines = [f"{name}: {value}" for name, value in sample.fields]
    lines += [speller.decode(sample.ids)] if speller and sample.ids else []
    return "\n".join(filter(None, [*lines, sample.text]))


def dropped_by_reason(
    dropped: Iterable[DroppedSample], summary: Summary, masked: Callable[[str], str]
) -> list[DroppedGroup]:
    """Return a few shortened samples for each reason, the most frequent reason first."""
    by_reason = defaultdict(list)
    for sample in dropped:
        by_reason[sample.reason].append(sample._replace(text=masked(sample.text), note=masked(sample.note)))
    groups = [
        DroppedGroup(reason, summary.total_of("dropped", reason), [*map(_shortened, spread(own, DROPPED_PER_REASON))])
        for reason, own in by_reason.items()
    ]
    return sorted(groups, key=lambda group: (-group.records, group.reason))


def frequent_token(piece: Piece, share: float) -> Token:
    """Return a token that stands alone, with its white space made visible."""
    return Token(piece.text.translate(str.maketrans("\n\t ", "↵→␣")), piece.kind, f"id {piece.id}, {percent(share)}")


def _load(source: Source, cache: Path, parts: int) -> Iterator[_StoredSample]:
    """Yield the samples that jobs stored for some parts of a source, with their origins."""
    for account in spread(source.sampled, parts):
        stored = serial.loads((cache / str(account.metrics.samples_file)).read_bytes())
        for sample, place in zip(stored, places(account, stored, cache), strict=True):
            yield _StoredSample(str(account.source), relative_to_cwd(place), account.split, sample)


def places(account: Account, stored: list[stored_samples.Sample], cache: Path) -> list[str]:
    if not (stored and account.origins and account.origins.file):
        return ["origin unknown"] * len(stored)
    return list(map(str, account.origins.locate(cache, [sample.origin for sample in stored])))


def spread(items: Sequence[_Item], count: int) -> list[_Item]:
    """Return up to `count` evenly spaced items."""
    count = min(count, len(items))
    return [items[(2 * number + 1) * len(items) // (2 * count)] for number in range(count)]


def _shortened(sample: DroppedSample) -> DroppedSample:
    text = sample.text if len(sample.text) <= DROPPED_CHARACTERS else f"{sample.text[:DROPPED_CHARACTERS]}…"
    return sample._replace(place=relative_to_cwd(sample.place), text=text)


def _view(stored: _StoredSample, speller: Speller | None, summary: Summary) -> Sample:
    source, place, split, content = stored
    fields = [(name, with_class(value, summary.classes.get(name))) for name, value in content.fields]
    if speller:
        ids, length = content.ids or [], content.length
        tokens = list(_marked(speller.pieces(ids), content.mask or [1] * len(ids)))
        return Sample(source, place, split, tokens, length, length - len(ids), fields)
    if not content.image:
        return Sample(source, place, split, fields=fields)
    from shardsmith.report.thumbnails import thumbnail

    small = thumbnail(base64.b64decode(content.image))
    caption = next((field for name in _CAPTIONS for field in fields if field[0] == name and field[1] != "null"), None)
    fields = [field for field in fields if field is not caption]
    return Sample(
        source, place, split, fields=fields, has_image=True, thumbnail=small, caption=caption[1] if caption else ""
    )


def _marked(pieces: list[Piece], mask: list[int]) -> Iterator[Token]:
    for is_trained, run in groupby(zip(pieces, mask, strict=True), lambda pair: bool(pair[1])):
        yield from (token._replace(is_trained=is_trained) for token in _tokens([piece for piece, _ in run]))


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
