"""Computes the figures of the report's sections, as view objects for the templates."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shardsmith.core.lengths import Lengths
from shardsmith.core.wording import abbreviated, counted, percent, size
from shardsmith.engine import vocabulary
from shardsmith.report import charts, gallery, origins, totals, warnings
from shardsmith.report.spelling import Speller
from shardsmith.report.summary import Summary
from shardsmith.report.totals import Totals

LISTED_SOURCES, COLOURS, FREQUENT_TOKENS = 40, 6, 10


def _source_colours(summary: Summary) -> dict[str, int]:
    """Return the colours of the sources that are listed, largest source first. The smaller ones share the last."""
    names = sorted(summary.sources, key=lambda name: -summary.sources[name].lengths.total)[:LISTED_SOURCES]
    return {name: min(rank, COLOURS - 1) for rank, name in enumerate(names)}


class Tile(NamedTuple):
    figure: str
    label: str


def tiles(summary: Summary) -> list[Tile]:
    splits = totals.by_split(summary.manifest).values()
    documents, read = sum(split.documents for split in splits), sum(split.read for split in splits)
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
        Tile(percent(read - documents, read), "dropped"),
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
    by_split, colours = totals.by_split(summary.manifest), _source_colours(summary)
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


class MixtureRow(NamedTuple):
    name: str
    colour: int
    asked: int
    available: int
    achieved: int


def mixture(summary: Summary) -> list[MixtureRow]:
    colours, stored = _source_colours(summary), summary.manifest.get("mixture", {})
    return [MixtureRow(name, colours.get(name, COLOURS - 1), **figures) for name, figures in stored.items()]


class SourceFit(NamedTuple):
    name: str
    colour: int
    bytes: int
    mean_length: float
    longest: int
    bytes_per_token: float
    unknown_share: float

    @property
    def has_many_unknown(self) -> bool:
        return self.unknown_share >= warnings.UNKNOWN_SHARE


class TokenizerFit(NamedTuple):
    rows: list[SourceFit]
    includes_duplicates: bool


def tokenizer_fit(summary: Summary) -> TokenizerFit | None:
    """Return None if this run has tokenized nothing."""
    if not any(source.tokens for source in summary.sources.values()):
        return None
    rows = [
        SourceFit(
            name=name,
            colour=colour,
            bytes=source.bytes,
            mean_length=source.lengths.total / max(1, source.lengths.count),
            longest=source.lengths.longest,
            bytes_per_token=source.bytes / source.tokens,
            unknown_share=source.unknown / source.tokens,
        )
        for name, colour in _source_colours(summary).items()
        if (source := summary.sources[name]).tokens
    ]
    return TokenizerFit(
        rows,
        includes_duplicates=summary.total_of("dropped", "duplicate") + summary.total_of("dropped", "near_duplicate")
        > 0,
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
    series = {name: summary.sources[name].lengths for name in list(_source_colours(summary))[:own_series]}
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


class VocabularyUse(NamedTuple):
    used: int
    vocab_size: int
    coverage: charts.Curve | None
    frequent: list[gallery.Token]
    sampled_parts: int | None
    """The most parts that the frequencies come from, or None if they come from all."""


def vocabulary_use(summary: Summary, cache: Path, speller: Speller) -> VocabularyUse | None:
    """Return None if the counts in the cache are damaged, which is no reason to withhold the data set."""
    if not summary.vocabularies:
        return None
    try:
        use = vocabulary.combined([cache / name for name in summary.vocabularies], summary.tokenizer["vocab_size"])
    except origins.DAMAGE:
        return None
    counts, total = use.counts, int(use.counts.sum())
    top = [id for id in np.argsort(-counts, kind="stable")[:FREQUENT_TOKENS].tolist() if counts[id]]
    return VocabularyUse(
        used=use.used,
        vocab_size=len(counts),
        coverage=charts.coverage(counts) if total else None,
        frequent=[gallery.frequent_token(speller.piece(id), counts[id] / total) for id in top],
        sampled_parts=vocabulary.COUNTED_PARTS if use.is_sample else None,
    )


class InputFile(NamedTuple):
    source: str
    split: str
    path: str
    bytes: int
    version: str | None


class Inputs(NamedTuple):
    files: int
    bytes: int
    first: list[InputFile]
    full_list: str
    """The name of the data set's file that lists all inputs."""


def inputs(manifest: Mapping[str, Any]) -> Inputs | None:
    if not (stored := manifest.get("inputs")):
        return None
    first = [InputFile(*(file[key] for key in InputFile._fields)) for file in stored["first"]]
    return Inputs(stored["files"], stored["bytes"], first, stored["file"])
