"""Computes the figures of the sections that every report has, as view objects for the templates."""

from typing import NamedTuple

from shardsmith.core.lengths import Lengths
from shardsmith.core.wording import abbreviated, counted, percent, size
from shardsmith.report import charts, totals
from shardsmith.report.summary import Summary
from shardsmith.report.totals import Totals

LISTED_SOURCES, COLOURS = 40, 6


def source_colours(summary: Summary) -> dict[str, int]:
    """Return the colours of the sources that are listed, largest source first. The smaller ones share the last."""
    names = sorted(summary.sources, key=lambda name: -summary.sources[name].lengths.total)[:LISTED_SOURCES]
    return {name: min(rank, COLOURS - 1) for rank, name in enumerate(names)}


class Tile(NamedTuple):
    figure: str
    label: str


def tiles(summary: Summary) -> list[Tile]:
    splits = totals.by_split(summary.manifest).values()
    documents, given = sum(split.documents for split in splits), sum(split.read + split.added for split in splits)
    tokens, padding = sum(split.tokens or 0 for split in splits), sum(split.padding for split in splits)
    shown = [Tile(abbreviated(documents), "documents" if summary.tokenizer else "records")]
    if tokens:
        shown.append(Tile(abbreviated(tokens), "tokens"))
    if summary.has_masks:
        shown.append(Tile(percent(summary.total_of("other", "trained"), tokens), "of tokens are trained"))
    if length := summary.config["sequence_length"]:
        shown.append(Tile(abbreviated(sum(split.records or 0 for split in splits)), f"rows of {length:,}"))
        shown.append(Tile(percent(padding, tokens + padding), "padding"))
    shards, bytes = map(sum, zip(*summary.stored.values(), strict=True))
    return [
        *shown,
        Tile(percent(given - documents, given), "dropped"),
        Tile(size(bytes), f"in {counted(shards, 'shard')}"),
    ]


class SplitRow(NamedTuple):
    name: str
    colour: int | None
    """The colour of a source. None in the row of a whole split."""
    totals: Totals
    amount: int
    """Tokens, or bytes where records are kept as they are."""


class Splits(NamedTuple):
    rows: list[SplitRow]
    """A row for each split, followed by one for each of its sources."""
    drop_reasons: list[str]
    is_tokenized: bool
    sequence_length: int | None
    amount: int
    repaired: int
    sources: int
    listed_sources: int


def splits(summary: Summary) -> Splits:
    by_split, colours = totals.by_split(summary.manifest), source_colours(summary)
    rows = []
    for name, split in by_split.items():
        amounts = {
            source: (own.tokens or 0) if summary.tokenizer else summary.lengths[name, source].total
            for source, own in split.sources.items()
        }
        rows.append(SplitRow(name, None, split, sum(amounts.values())))
        rows += (
            SplitRow(source, colour, split.sources[source], amounts[source])
            for source, colour in colours.items()
            if source in amounts
        )
    return Splits(
        rows=rows,
        drop_reasons=sorted({reason for split in by_split.values() for reason in split.dropped_by_filter}),
        is_tokenized=bool(summary.tokenizer),
        sequence_length=summary.config["sequence_length"],
        amount=sum(row.amount for row in rows if row.colour is None),
        repaired=sum(split.other.get("repaired", 0) for split in by_split.values()),
        sources=len(summary.sources),
        listed_sources=len(colours),
    )


class LengthDistribution(NamedTuple):
    title: str
    unit: str
    mean: float
    median: list[int]
    """The median, or the two bounds between which it lies."""
    longest: int
    legend: list[str]
    """The names of the series, in the order of their colours."""
    histogram: charts.Histogram


def lengths(summary: Summary) -> LengthDistribution:
    own_series = COLOURS if len(summary.sources) <= COLOURS else COLOURS - 1
    series = {name: summary.sources[name].lengths for name in list(source_colours(summary))[:own_series]}
    overall, others = Lengths(), Lengths()
    for name, source in summary.sources.items():
        overall.merge(source.lengths)
        if name not in series:
            others.merge(source.lengths)
    if others.count:
        series[counted(len(summary.sources) - len(series), "other source")] = others
    title, unit = ("Document lengths", "tokens") if summary.tokenizer else ("Record sizes", "bytes")
    mean, median = overall.total / overall.count, sorted(set(overall.median()))
    return LengthDistribution(title, unit, mean, median, overall.longest, list(series), charts.histogram(series))
