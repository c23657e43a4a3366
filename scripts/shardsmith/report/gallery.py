"""The samples on the page: a few from each of the largest sources, spread over its parts."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from markupsafe import Markup

from shardsmith.report import tracing, trails
from shardsmith.report.markup import join, section, tag
from shardsmith.report.spelling import Piece, Speller, joined
from shardsmith.report.summary import Source, Summary
from shardsmith.report.wording import counted, inert, nearby

SOURCES, SAMPLES, IMAGES = 8, 4, 18

_Item = TypeVar("_Item")


def samples(summary: Summary, cache: Path, speller: Speller | None) -> Markup:
    sources = sorted((own for own in summary.sources.values() if own.samples), key=lambda own: -own.lengths.total)
    sources, cards, has_images = sources[:SOURCES], list[tuple[int, Markup]](), False
    for source in sources:
        with suppress(*trails.DAMAGE):  # no reason to withhold the data set
            found = list(_load(source, cache, -(-(SAMPLES if speller else IMAGES) // len(sources))))
            has_images |= any("image" in sample for sample in found)
            chosen = _spread(found, -(-(IMAGES if has_images else SAMPLES) // len(sources)))
            cards += enumerate(_card(sample, cache, speller) for sample in chosen)
    in_turns = (card for _, card in sorted(cards, key=lambda card: card[0]))
    return section("samples", "Samples", tag("div.images" if has_images else "div.cards", *in_turns))


def _spread(items: Sequence[_Item], count: int) -> Sequence[_Item]:
    count = min(count, len(items))
    return [items[(2 * number + 1) * len(items) // (2 * count)] for number in range(count)]


def _load(source: Source, cache: Path, files: int) -> Iterator[dict[str, Any]]:
    for name, trail in _spread(source.samples, files):
        yield from ({**sample, "trail": trail} for sample in json.loads((cache / name).read_bytes()))


def _card(sample: dict[str, Any], cache: Path, speller: Speller | None) -> Markup:
    (origin,) = tracing.of_documents(cache, sample["trail"], [sample["row"]])
    about = [str(origin._replace(file=nearby(origin.file))), sample["trail"]["split"]]
    if speller:
        rest = sample["length"] - len(sample["ids"])
        more = tag("span.more", f" … {rest:,} more") if rest else ""
        body = tag("p.tokens", *_text(speller.pieces(sample["ids"])), more)
        about.append(counted(sample["length"], "token"))
    else:
        fields = (join([tag("dt", name), tag("dd", value)]) for name, value in sample["fields"])
        body = join([_image(sample["image"]) if "image" in sample else "", tag("dl", *fields)])
    return tag("figure", tag("figcaption", tag("b", origin.source), inert(" · ".join(about))), body)


def _text(pieces: list[Piece]) -> Iterator[Markup]:
    """Tokens that make a character only together are shown as one."""
    for kind, run in groupby(pieces, lambda piece: piece.kind):
        held: list[Piece] = []
        for piece in run:
            held.append(piece)
            if kind == "bytes" and (text := joined(held)):
                yield tag("span.bytes", text, title=f"ids {', '.join(str(piece.id) for piece in held)}")
                held = []
        yield from map(token, held)


def token(piece: Piece, remark: str = "") -> Markup:
    """With a remark it stands alone, and its spaces are made visible."""
    text = piece.text.replace("\n", "↵" if remark else "↵\n").replace("\t", "→")
    text = text.replace(" ", "␣") if remark else text
    return tag(f"span.{piece.kind}", text, title=f"id {piece.id}{remark and ', '}{remark}")


def _image(encoded: str) -> Markup:
    from shardsmith.report.thumbnails import thumbnail

    if small := thumbnail(base64.b64decode(encoded)):
        return tag("img", src=small.url, alt=small.original, title=small.original)
    return tag("p.missing", "This image is damaged, or too large to show.")
