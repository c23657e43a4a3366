"""The figures of the page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from shardsmith.report import charts, gallery, warnings
from shardsmith.report.costs import Stage
from shardsmith.report.lengths import Lengths
from shardsmith.report.markup import bar, section, table, tag
from shardsmith.report.spelling import Speller
from shardsmith.report.summary import Summary
from shardsmith.report.vocabulary import COUNTED_PARTS, Use
from shardsmith.report.wording import counted, duration, share, short, size

LISTED_SOURCES, COLOURS, FREQUENT_TOKENS = 40, 6, 10


def _largest(summary: Summary, count: int) -> list[str]:
    """Sources, largest first."""
    return sorted(summary.sources, key=lambda name: -summary.sources[name].lengths.total)[:count]


def _colours(summary: Summary) -> dict[str, int]:
    """The last colour is for all the others, if there are too many."""
    names = _largest(summary, COLOURS - (len(summary.sources) > COLOURS))
    return {name: number for number, name in enumerate(names)}


def _labels(summary: Summary) -> dict[str, Markup]:
    colours, listed = _colours(summary), _largest(summary, LISTED_SOURCES)
    return {name: _label(name, colours.get(name, COLOURS - 1)) for name in listed}


def _label(name: str, colour: int) -> Markup:
    return tag("span.source", tag(f"i.c{colour}"), name)


def _unlisted(summary: Summary) -> str:
    count = len(summary.sources)
    return f"The largest {LISTED_SOURCES} of {count:,} sources are listed. " * (count > LISTED_SOURCES)


def tiles(summary: Summary) -> Markup:
    documents, read = summary.total("documents"), summary.total("read")
    tokens = sum(map(summary.tokens, summary.manifest["splits"]))
    stored, padding = summary.stored, summary.total_of("other", "padding")
    figures = [(short(documents), "documents" if summary.tokenizer else "records")]
    figures += [(short(tokens), "tokens")] * bool(tokens)
    if length := summary.config["sequence_length"]:
        figures.append((short(summary.total("records")), f"rows of {length:,}"))
        figures.append((share(padding, tokens + padding), "padding"))
    figures.append((share(read - documents, read), "dropped"))
    shards, bytes = map(sum, zip(*stored.values(), strict=True))
    figures.append((size(bytes), f"in {counted(shards, 'shard')}"))
    return tag("div.tiles", *(tag("div", tag("b", figure), tag("span", name)) for figure, name in figures))


def splits(summary: Summary) -> Markup:
    """A row for each split, and below it one for each of its sources."""
    labels, has_rows = _labels(summary), bool(summary.config["sequence_length"])
    reasons = sorted({reason for totals in summary.manifest["splits"].values() for reason in totals["dropped"]})
    heads = ["Split and source", "Read", *(f"Dropped: {reason}" for reason in reasons)]
    heads += ["Documents", "Tokens"] if summary.tokenizer else ["Records", "Size"]
    everything = sum(source.lengths.total for source in summary.sources.values())

    def cells(totals: dict[str, Any], amount: int) -> list[object]:
        counts = totals["read"], *(totals["dropped"].get(reason, 0) for reason in reasons), totals["documents"]
        label = f"{amount:,}" if summary.tokenizer else size(amount)
        own: list[object] = [*(f"{count:,}" for count in counts), bar(label, amount, everything)]
        if has_rows:
            padding = totals["other"].get("padding", 0)
            own += f"{(amount + padding) // summary.config['sequence_length']:,}", share(padding, amount + padding)
        return own

    rows: list[list[object]] = []
    for split, totals in summary.manifest["splits"].items():
        amounts = {name: summary.lengths[split, name].total for name in totals["sources"]}
        rows.append([tag("b", split), *cells(totals, sum(amounts.values()))])
        rows += ([labels[name], *cells(totals["sources"][name], amounts[name])] for name in labels if name in amounts)
    note = _unlisted(summary) + "Tokens are counted without padding. " * has_rows
    if repaired := summary.total_of("other", "repaired"):
        note += f"In {counted(repaired, 'document')}, a lone surrogate became U+FFFD."
    return section("splits", "Splits", table(heads + ["Rows", "Padding"] * has_rows, rows), note=note)


def sources(summary: Summary) -> Markup:
    listed = {name: summary.sources[name] for name in _largest(summary, LISTED_SOURCES)}
    tokenized = {name: source for name, source in listed.items() if source.tokens}
    widest, labels = max((own.bytes / own.tokens for own in tokenized.values()), default=0), _labels(summary)
    worst = max([0.05, *(own.unknown / own.tokens for own in tokenized.values())])
    rows = []
    for name, own in tokenized.items():
        lengths, density, unknown = own.lengths, own.bytes / own.tokens, own.unknown / own.tokens
        rows.append(
            [
                labels[name],
                size(own.bytes),
                f"{lengths.total / max(1, lengths.count):,.0f}",
                f"{lengths.longest:,}",
                bar(f"{density:.2f}", density, widest),
                bar(share(unknown, 1), unknown, worst, "bad" if unknown >= warnings.UNKNOWN_SHARE else "plain"),
            ]
        )
    heads = ["Source", "Text", "Mean length", "Longest", "Bytes per token", "Unknown tokens"]
    has_copies = summary.total_of("dropped", "duplicate") > 0
    note = _unlisted(summary) + "Text and the two rates include the copies that were dropped." * has_copies
    return section("sources", "How the tokenizer fits", table(heads, rows), note=note)


def lengths(summary: Summary) -> Markup:
    series, everything = {name: summary.sources[name].lengths for name in _colours(summary)}, Lengths()
    rest = Lengths()
    for name, source in summary.sources.items():
        for total in [everything] if name in series else [everything, rest]:
            total.add_json(source.lengths.to_json())
    if rest.count:
        series[counted(len(summary.sources) - len(series), "other source")] = rest
    title, unit = ("Document lengths", "tokens") if summary.tokenizer else ("Record sizes", "bytes")
    median = " to ".join(f"{bound:,}" for bound in dict.fromkeys(everything.median()))
    lead = (
        f"In {unit}: mean {everything.total / everything.count:,.0f}, median {median}, longest {everything.longest:,}."
    )
    legend = tag("p.legend", *(_label(name, number) for number, name in enumerate(series)))
    return section("lengths", title, tag("p.lead", lead), charts.histogram(series, unit), legend)


def vocabulary(use: Use, speller: Speller) -> Markup:
    ids, total = len(use.counts), int(use.counts.sum())
    lead = f"{use.used:,} of {ids:,} ids occur ({share(use.used, ids)})."
    if not total:
        return section("vocabulary", "Vocabulary use", tag("p.lead", lead))
    frequent = [id for id in np.argsort(-use.counts, kind="stable")[:FREQUENT_TOKENS].tolist() if use.counts[id]]
    chips = (gallery.token(speller.piece(id), share(use.counts[id], total)) for id in frequent)
    return section(
        "vocabulary",
        "Vocabulary use",
        tag("p.lead", f"{lead} The top n make up:"),
        charts.coverage(use.counts),
        tag("p.frequent", "Most frequent", tag("span.tokens", *chips)),
        note=f"Frequencies are from {COUNTED_PARTS} parts at most, spread over the corpus." * use.is_sample,
    )


def stages(by_step: Mapping[str, Stage]) -> Markup:
    seconds, memory = (max(getattr(own, name) for own in by_step.values()) for name in ("seconds", "memory"))
    rows = (
        [
            step,
            f"{own.jobs:,}",
            duration(own.longest),
            bar(duration(own.seconds), own.seconds, seconds),
            bar(size(own.memory), own.memory, memory),
        ]
        for step, own in by_step.items()
    )
    heads = ["Stage", "Jobs", "Longest job", "All jobs", "Peak memory"]
    note = "Memory is that of the largest job. Jobs of earlier runs count too, where their work was reused."
    return section("stages", "Time and memory", table(heads, rows), note=note)
