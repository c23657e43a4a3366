"""Each score's histogram, with its cuts and the records on both sides of them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.engine.scores import Scored, Scores, merge, values_at
from shardsmith.report import charts, gallery, origins
from shardsmith.report.origins import Account
from shardsmith.report.plain import relative_to_cwd
from shardsmith.report.summary import Summary

_BARS = 40


class ScoredSample(NamedTuple):
    score: float
    source: str
    place: str
    text: str


class Side(NamedTuple):
    label: str
    samples: list[ScoredSample]


class ScoreView(NamedTuple):
    scores: Scores
    documents: int
    quantiles: list[float]
    """The lowest score, the median and the highest."""
    is_logarithmic: bool
    chart: charts.ScoreChart
    sides: list[Side]


def of(summary: Summary, cache: Path, masked: Callable[[str], str]) -> list[ScoreView]:
    """A score that some step cuts by is shown as that step saw it, and not also where it was given."""
    total: list[Scores] = []
    owners: dict[int, Account] = {}
    for account in summary.accounts:
        merge(total, account.metrics.scores)
        owners |= {id(scored): account for scores in account.metrics.scores for scored in scores.samples}

    def side(label: str, samples: list[Scored]) -> Side:
        located = (_located(scored, owners[id(scored)], cache) for scored in samples)
        return Side(label, [sample._replace(text=masked(sample.text)) for sample in located])

    views, cut_names = [], {scores.name for scores in total if scores.cuts}
    for scores in total:
        if scores.bins and (scores.cuts or scores.name not in cut_names):
            sides = [
                side(f"Just {where} {cut.label}", samples)
                for cut in scores.cuts[:2]
                if cut.passing and cut.failing
                for where, samples in (("outside", cut.failing), ("within", cut.passing))
            ]
            views.append(_view(scores, sides or [side("Lowest", scores.lowest), side("Highest", scores.highest)]))
    return views


def _located(scored: Scored, account: Account, cache: Path) -> ScoredSample:
    place = "origin unknown"
    with suppress(*origins.DAMAGE):
        (place,) = gallery.places(account, [scored.sample], cache)
    return ScoredSample(scored.score, str(account.source), relative_to_cwd(place), scored.sample.text)


def _view(scores: Scores, sides: list[Side]) -> ScoreView:
    """The axis is logarithmic where half the records would otherwise lie in the first bar."""
    lowest, highest, counts = scores.lowest[0].score, scores.highest[0].score, np.array(scores.counts)
    keys = np.array(scores.bins, np.uint64) << np.uint64(scores.shift)
    starts, stops = (values_at(keys | np.uint64(last)).clip(lowest, highest) for last in (0, (1 << scores.shift) - 1))
    median = float(starts[counts.cumsum().searchsorted(counts.sum() / 2)])
    least = float(starts[starts > 0].min(initial=highest))
    is_logarithmic = lowest >= 0 and median < highest / _BARS and 100 * least < highest
    if is_logarithmic:
        edges = np.geomspace(max(least, highest * 1e-8), highest, _BARS + 1)
    elif highest - lowest < _BARS and (lowest == highest or not (scores.shift or (starts % 1).any())):
        edges = lowest - 0.5 + np.arange(highest - lowest + 2)
    else:
        edges = 2 * np.linspace(lowest / 2, highest / 2, _BARS + 1)  # The whole range may be beyond a double.
    cuts = [cut.value for cut in scores.cuts if cut.value is not None]
    chart = charts.scores(edges, _spread(starts, stops, counts, edges), cuts, is_logarithmic)
    documents = int(counts.sum()) + scores.missing
    return ScoreView(scores, documents, [lowest, median, highest], is_logarithmic, chart, sides)


def _spread(
    starts: NDArray[np.float64], stops: NDArray[np.float64], counts: NDArray[np.int64], edges: NDArray[np.float64]
) -> NDArray[np.int64]:
    """Return the count between each two edges. A bin that an edge runs through is shared in proportion."""
    inner = edges[1:-1, None]
    with np.errstate(all="ignore"):
        shares = np.where(stops > starts, (inner - starts) / (stops - starts), inner > starts).clip(0, 1)
    return np.asarray(np.diff(np.rint(shares @ counts), prepend=0, append=counts.sum()), np.int64)
