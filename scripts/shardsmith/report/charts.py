"""The page's charts, as SVG. Their colours come from its style sheet."""

from collections.abc import Iterator, Mapping
from math import floor, log10

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from shardsmith.report.lengths import Lengths, lower_edge
from shardsmith.report.markup import tag
from shardsmith.report.wording import short

_WIDTH, _HEIGHT = 520, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, _WIDTH - 16, 10, _HEIGHT - 24


def histogram(series: Mapping[str, Lengths], unit: str) -> Markup:
    """A column for each bin, with the series on top of each other."""
    filled = {bin for lengths in series.values() for bin in lengths.bins}
    bins = range(max(0, min(filled) - 1), max(filled) + 2)
    most = max(sum(lengths.bins[bin] for lengths in series.values()) for bin in bins)
    step = _round_step(most / 4)
    top, width = -(-most // step) * step, (_RIGHT - _LEFT) / len(bins)
    marks = list(_grid({count / top: short(count) for count in range(0, top + 1, step)}))
    for place, bin in enumerate(bins):
        x, y = _LEFT + place * width, float(_BOTTOM)
        for number, (name, lengths) in enumerate(series.items()):
            if count := lengths.bins[bin]:
                height = max(1, count / top * (_BOTTOM - _TOP))
                y -= height
                title = tag("title", f"{name}: {count:,} of {lower_edge(bin):,} to {lower_edge(bin + 1) - 1:,} {unit}")
                box = {"x": x + 1, "y": y, "width": max(1, width - 2), "height": height}
                marks.append(tag(f"rect.c{number}", title, **{key: f"{value:.1f}" for key, value in box.items()}))
        if bin % (2 * (len(bins) // 18 + 1)) == 1:
            marks.append(_tick(x, f"{lower_edge(bin):,}" if lower_edge(bin) < 100_000 else short(lower_edge(bin))))
    return _chart(marks, f"A histogram of lengths in {unit}")


def coverage(counts: NDArray[np.int64]) -> Markup:
    """The share of all tokens that the most frequent ids make up."""
    shares, decades = np.cumsum(np.sort(counts)[::-1]) / counts.sum(), log10(max(10, len(counts)))

    def x_of(rank: int) -> float:
        return _LEFT + log10(rank) / decades * (_RIGHT - _LEFT)

    ranks = sorted({round(rank) for rank in np.geomspace(1, len(counts), 80).tolist()})
    line = " ".join(f"{x_of(rank):.1f},{_y_of(shares[rank - 1]):.1f}" for rank in ranks)
    marks = [
        *_grid({quarter / 4: f"{25 * quarter}%" for quarter in range(5)}),
        tag("polygon.area", points=f"{_LEFT},{_BOTTOM} {line} {x_of(ranks[-1]):.1f},{_BOTTOM}"),
        tag("polyline.line", points=line),
        *(_tick(x_of(10**power), f"{10**power:,}") for power in range(floor(decades) + 1)),
    ]
    return _chart(marks, "The share of all tokens that the most frequent ids make up")


def _round_step(least: float) -> int:
    power = 10 ** floor(log10(max(1, least)))
    return int(next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least))


def _y_of(share: float) -> float:
    return _BOTTOM - share * (_BOTTOM - _TOP)


def _grid(labels: Mapping[float, str]) -> Iterator[Markup]:
    for share, label in labels.items():
        y = round(_y_of(share), 1)
        yield tag("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y)
        yield tag("text", label, x=_LEFT - 8, y=round(y + 4, 1), text_anchor="end")


def _tick(x: float, label: str) -> Markup:
    return tag("text", label, x=f"{x:.1f}", y=_HEIGHT - 6, text_anchor="middle")


def _chart(marks: list[Markup], label: str) -> Markup:
    return tag("svg", *marks, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=label)
