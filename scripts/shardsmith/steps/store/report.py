"""What the report says of images, audio and classes."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shardsmith.core.wording import counted
from shardsmith.report import charts
from shardsmith.report.report import Place, Report
from shardsmith.report.summary import Summary
from shardsmith.steps.store.census import CLASSES, DURATIONS, MOST_CLASSES, SAMPLED_DURATIONS, SAMPLED_SIDES, SIDES

_BARS, LISTED_CLASSES = 40, 2000
_TITLES = {
    SIDES: "Image sizes",
    SAMPLED_SIDES: "Image sizes",
    DURATIONS: "Audio durations",
    SAMPLED_DURATIONS: "Audio durations",
}


class Distribution(NamedTuple):
    kind: str
    title: str
    seen: int
    """How many records were looked at."""
    missing: int
    quantiles: list[float]
    """The lowest value, the median and the highest."""
    total: float
    is_logarithmic: bool
    chart: charts.ScoreChart


class ClassRow(NamedTuple):
    label: int | None
    name: str
    by_split: list[int]
    records: int


class Classes(NamedTuple):
    column: str
    splits: list[str]
    number: int
    quantiles: list[int]
    """The records of the smallest class, the median and the largest."""
    empty: int
    unlabelled: int
    rows: list[ClassRow]
    """The largest first. Of very many classes, those in the middle are left out."""


def add_to(report: Report, label: str | None) -> None:
    distributions = [found for kind in _TITLES if (found := _distribution(report.summary, kind))]
    classes = _classes(report, label) if label else None
    if distributions or classes:
        template = Path(__file__).with_name("census.html.jinja")
        report.add_section(template, Place.BEFORE_SAMPLES, distributions=distributions, classes=classes)


def _distribution(summary: Summary, kind: str) -> Distribution | None:
    tallies = [tally for account in summary.accounts if (tally := account.metrics.tallies.get(kind))]
    total: dict[float, float] = defaultdict(float)
    for tally in tallies:
        for value, count in tally.counts.items():
            total[float(value)] += count
    if not total:
        return None
    values, counts = np.array(sorted(total.items())).T
    low, median, high = values[[0, counts.cumsum().searchsorted(counts.sum() / 2), -1]].tolist()
    is_logarithmic = high > 10 * median and high > 100 * low
    if is_logarithmic:
        edges = np.geomspace(low, high, _BARS + 1)
    else:
        edges = np.linspace(0, 2 * high if low == high else high, _BARS + 1)
    bars = np.rint(np.histogram(values, edges, weights=counts)[0]).astype(np.int64)
    seen, missing = sum(tally.seen for tally in tallies), sum(tally.missing for tally in tallies)
    chart = charts.scores(edges, bars, [], is_logarithmic)
    return Distribution(kind, _TITLES[kind], seen, missing, [low, median, high], values @ counts, is_logarithmic, chart)


def _classes(report: Report, column: str) -> Classes | None:
    names, splits = report.summary.classes.get(column, []), list(report.summary.manifest["splits"])
    counts, missing = {split: Counter[int]() for split in splits}, Counter[str]()
    for account in report.summary.accounts:
        if tally := account.metrics.tallies.get(CLASSES):
            if len(tally.counts) > MOST_CLASSES:
                return None
            for label, count in tally.counts.items():
                if int(label) < 0:  # The hub's test splits have -1 for no label.
                    missing[account.split] += int(count)
                else:
                    counts[account.split][int(label)] += int(count)
            missing[account.split] += tally.missing
    rows = []
    for number in sorted(set(range(len(names))).union(*counts.values())):
        by_split = [counts[split][number] for split in splits]
        rows.append(ClassRow(number, names[number] if number < len(names) else "", by_split, sum(by_split)))
    if not rows:
        return None
    if names and (beyond := sum(row.records for row in rows[len(names) :])):
        report.warn(
            f"In {counted(beyond, 'record')}, `{column}` is beyond the {len(names):,} classes that the input names. "
            "If a `transform` renumbers the labels, have it write them to a column of another name."
        )
    rows.sort(key=lambda row: -row.records)
    count, quantiles = len(rows), [rows[place].records for place in (-1, len(rows) // 2, 0)]
    empty = sum(not row.records for row in rows)
    if count > LISTED_CLASSES:
        rows = rows[: LISTED_CLASSES // 2] + rows[-LISTED_CLASSES // 2 :]
    if missing.total():
        rows.append(ClassRow(None, "no label", [missing[split] for split in splits], missing.total()))
    return Classes(column, splits, count, quantiles, empty, missing.total(), rows)
