"""What the report says of how the tokenizer suits the text."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shardsmith.core.wording import counted, percent
from shardsmith.dataset.manifest import has_sentence_pairs
from shardsmith.engine import vocabulary
from shardsmith.engine.metrics import LINE_ENDS
from shardsmith.report import charts, gallery, origins, sections
from shardsmith.report.report import Place, Report
from shardsmith.report.sections import source_colours
from shardsmith.report.spelling import Speller
from shardsmith.report.summary import Summary
from shardsmith.tokenizers.spellings import how_to_parse

UNKNOWN_SHARE, SPELLING_SHARE, FREQUENT_TOKENS = 0.01, 0.01, 10


def add_to(report: Report) -> None:
    summary, folder = report.summary, Path(__file__).parent
    report.warn(*_of_tokens(summary), *_of_special_tokens(summary))
    if report.speller and (use := vocabulary_use(summary, report.cache, report.speller)):
        report.add_section(folder / "vocabulary.html.jinja", Place.BESIDE_LENGTHS, vocabulary=use)
    if fit := tokenizer_fit(summary):
        report.add_section(folder / "fit.html.jinja", Place.BEFORE_SAMPLES, fit=fit, splits=sections.splits(summary))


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
        return self.unknown_share >= UNKNOWN_SHARE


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
        for name, colour in source_colours(summary).items()
        if (source := summary.sources[name]).tokens
    ]
    return TokenizerFit(rows, _has_duplicates(summary))


def _has_duplicates(summary: Summary) -> bool:
    return summary.total_of("dropped", "duplicate") + summary.total_of("dropped", "near_duplicate") > 0


class VocabularyUse(NamedTuple):
    used: int
    vocab_size: int
    coverage: charts.Curve | None
    frequent: list[gallery.Token]
    sampled_parts: int | None
    """The most parts that the frequencies come from, or None if they come from all."""
    includes_duplicates: bool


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
        includes_duplicates=_has_duplicates(summary),
    )


def _of_tokens(summary: Summary) -> Iterator[str]:
    rates = {name: source.unknown / source.tokens for name, source in summary.sources.items() if source.unknown}
    if many := sorted((name for name in rates if rates[name] >= UNKNOWN_SHARE), key=lambda name: -rates[name]):
        named = [f"{percent(rates[name], 1)} in {name}" for name in many[:3]]
        named += [f"and {counted(len(many) - 3, 'more source')}"] * (len(many) > 3)
        yield (
            f"Many tokens are unknown: {', '.join(named)}. The text that they stand for is lost. "
            "Choose a tokenizer that covers it, or train one."
        )
    if any(source.loses_line_ends for source in summary.sources.values()):
        yield LINE_ENDS
    if summary.has_masks and summary.config["sequence_length"] and summary.config["packing"] == "concat":
        yield "`packing: concat` cuts examples at the ends of rows. `packing: best-fit` keeps them whole."
    # A template for chats or for sentence pairs ends the texts itself.
    has_template = summary.is_fine_tuning or has_sentence_pairs(summary.manifest)
    added = summary.tokenizer and (not has_template or summary.config["eos"] is False) and summary.tokenizer["added"]
    # An end-of-text token before each document, as llm.c has it, also ends the one before.
    if added and added["eos"] is None and (added["bos"] is None or "llmc" not in summary.manifest["formats"]):
        yield "No EOS ends the documents, so a model cannot learn where to stop. To add one, set `eos`."


def _of_special_tokens(summary: Summary) -> Iterator[str]:
    spelling = []
    for name, source in summary.sources.items():
        found, searched = (sum(part[key] for part in source.special_tokens) for key in ("spelling", "searched"))
        if found and found >= SPELLING_SHARE * searched:
            spelling.append((found / searched, name, next(part for part in source.special_tokens if part["spelling"])))
    if spelling:
        rate, name, part = max(spelling, key=lambda item: item[0])
        others = f", and many in {counted(len(spelling) - 1, 'more source')}" * (len(spelling) > 1)
        cure = how_to_parse(part)
        yield (
            f"Many documents spell a special token such as {part['example']}, and it is encoded as plain text: "
            f"about {percent(rate, 1)} in {name}{others}. If they are already formatted, as rendered chats are, {cure}."
        )
