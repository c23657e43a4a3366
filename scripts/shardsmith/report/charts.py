"""Computes the geometry of the report's charts. templates/charts.html.jinja draws them as SVG."""

from collections.abc import Mapping, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.lengths import Lengths, lower_edge
from shardsmith.core.wording import abbreviated

_WIDTH, _HEIGHT = 520, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, _WIDTH - 16, 10, _HEIGHT - 24


class Axes(NamedTuple):
    x_ticks: dict[float, str]
    """Labels by their coordinate."""
    y_ticks: dict[float, str]
    width: int = _WIDTH
    height: int = _HEIGHT
    left: int = _LEFT
    right: int = _RIGHT
    bottom: int = _BOTTOM


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: int
    series: str
    documents: int
    shortest: int
    longest: int


class Histogram(NamedTuple):
    axes: Axes
    bars: list[Bar]


class ScoreBar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    records: int
    low: float
    high: float


class ScoreChart(NamedTuple):
    axes: Axes
    bars: list[ScoreBar]
    cuts: list[float]
    """The coordinates of those that lie on the axis."""


class Curve(NamedTuple):
    axes: Axes
    points: list[tuple[float, float]]


def histogram(series: Mapping[str, Lengths]) -> Histogram:
    """Lay out a column for each bin, with the series stacked."""
    filled = {bin for lengths in series.values() for bin in lengths.bins}
    bins = range(max(0, min(filled) - 1), max(filled) + 2)
    most = max(sum(lengths.bins[bin] for lengths in series.values()) for bin in bins)
    step = _round_step(most / 4)
    top, width = -(-most // step) * step, (_RIGHT - _LEFT) / len(bins)
    bars, x_ticks = [], {}
    for place, bin in enumerate(bins):
        x, y, shortest = _LEFT + place * width, float(_BOTTOM), lower_edge(bin)
        for colour, (name, lengths) in enumerate(series.items()):
            if count := lengths.bins[bin]:
                height = max(1, count / top * (_BOTTOM - _TOP))
                y -= height
                box = round(x + 1, 1), round(y, 1), round(max(1, width - 2), 1), round(height, 1)
                bars.append(Bar(*box, colour, name, count, shortest, lower_edge(bin + 1) - 1))
        if bin % (2 * (len(bins) // 18 + 1)) == 1:
            x_ticks[round(x, 1)] = f"{shortest:,}" if shortest < 100_000 else abbreviated(shortest)
    y_ticks = {_y_of(count / top): abbreviated(count) for count in range(0, top + 1, step)}
    return Histogram(Axes(x_ticks, y_ticks), bars)


def scores(
    edges: NDArray[np.float64], counts: NDArray[np.int64], cuts: Sequence[float], is_logarithmic: bool
) -> ScoreChart:
    """Lay out a bar between each two edges, which are evenly spaced on the axis."""
    most, width = int(counts.max()), (_RIGHT - _LEFT) / len(counts)
    step = _round_step(most / 4)
    top, bars = -(-most // step) * step, []
    for place in np.flatnonzero(counts).tolist():
        height = round(max(1, int(counts[place]) / top * (_BOTTOM - _TOP)), 1)
        box = round(_LEFT + place * width + 0.5, 1), round(_BOTTOM - height, 1), round(width - 1, 1), height
        bars.append(ScoreBar(*box, int(counts[place]), float(edges[place]), float(edges[place + 1])))

    def x_of(value: float) -> float:
        return round(float(np.interp(value, edges, _LEFT + width * np.arange(len(edges)))), 1)

    low, high = float(edges[0]), float(edges[-1])
    if is_logarithmic:
        ticks = [10.0**power for power in range(ceil(log10(low)), floor(log10(high)) + 1)]
    else:
        least = max(high / 6 - low / 6, 1e-300)
        tick = next(one for factor in (1, 2, 5, 10) if (one := factor * 10.0 ** floor(log10(least))) >= least)
        ticks = [tick * number for number in range(ceil(low / tick), floor(high / tick) + 1)] if low < high else [low]
    y_ticks = {_y_of(count / top): abbreviated(count) for count in range(0, top + 1, step)}
    axes = Axes({x_of(value): f"{value:.6g}" for value in ticks}, y_ticks)
    return ScoreChart(axes, bars, [x_of(value) for value in cuts if low <= value <= high])


def coverage(counts: NDArray[np.int64]) -> Curve:
    """Lay out the share of all tokens that the n most frequent ids make up, with n on a logarithmic axis."""
    shares, decades = np.cumsum(np.sort(counts)[::-1]) / counts.sum(), log10(max(10, len(counts)))

    def x_of(rank: int) -> float:
        return round(_LEFT + log10(rank) / decades * (_RIGHT - _LEFT), 1)

    ranks = sorted({round(rank) for rank in np.geomspace(1, len(counts), 80).tolist()})
    x_ticks = {x_of(10**power): f"{10**power:,}" for power in range(floor(decades) + 1)}
    y_ticks = {_y_of(quarter / 4): f"{25 * quarter}%" for quarter in range(5)}
    return Curve(Axes(x_ticks, y_ticks), [(x_of(rank), _y_of(float(shares[rank - 1]))) for rank in ranks])


def _round_step(least: float) -> int:
    """Return the first of 1, 2, 5, 10, 20, ... that is at least `least`."""
    power = 10 ** floor(log10(max(1, least)))
    return int(next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least))


def _y_of(share: float) -> float:
    return round(_BOTTOM - share * (_BOTTOM - _TOP), 1)
