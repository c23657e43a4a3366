"""What would spoil a training run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from shardsmith import trainers
from shardsmith.core.wording import counted, one_line, percent
from shardsmith.dataset.manifest import has_sentence_pairs
from shardsmith.engine.metrics import LINE_ENDS, UNUSED
from shardsmith.report import funnel
from shardsmith.report.totals import by_split
from shardsmith.tokenizers.spellings import how_to_parse

if TYPE_CHECKING:
    from shardsmith.report.summary import Summary


UNKNOWN_SHARE, PADDING_SHARE, INVALID_SHARE = 0.01, 0.3, 0.05
SPELLING_SHARE, UNSOUGHT_SHARE = 0.01, 0.1
MIXTURE_TOLERANCE = 0.005
FEW_RECORDS, FEW_TOKENS = 100, 10_000


def of(summary: Summary) -> list[str]:
    found = [*_of_tokens(summary), *_of_special_tokens(summary), *_of_examples(summary), *_of_splits(summary)]
    found += [*funnel.warnings(summary), *_of_test_sets(summary), *_of_mixture(summary)]
    return [
        one_line(text) for text in (*found, *trainers.warnings(trainers.Output("", summary.manifest), summary.rows))
    ]


def _of_tokens(summary: Summary) -> Iterator[str]:
    rates = {name: own.unknown / own.tokens for name, own in summary.sources.items() if own.unknown}
    if many := sorted((name for name in rates if rates[name] >= UNKNOWN_SHARE), key=lambda name: -rates[name]):
        named = [f"{percent(rates[name], 1)} in {name}" for name in many[:3]]
        named += [f"and {counted(len(many) - 3, 'more source')}"] * (len(many) > 3)
        yield (
            f"Many tokens are unknown: {', '.join(named)}. The text that they stand for is lost. "
            "Choose a tokenizer that covers it, or train one."
        )
    if any(own.loses_line_ends for own in summary.sources.values()):
        yield LINE_ENDS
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


def _of_examples(summary: Summary) -> Iterator[str]:
    config = summary.config
    if summary.has_masks and config["sequence_length"] and config["packing"] == "concat":
        yield "`packing: concat` cuts examples at the ends of rows. `packing: best-fit` keeps them whole."
    if count := summary.total_of("other", "control_tokens"):
        fate = "became that token" if config["parse_special_tokens"] else "stays plain text"
        yield f"In {counted(count, 'conversation')}, a message spells a control token. It {fate}."
    if count := summary.total_of("other", "straddling"):
        sections = config, *config["input"]
        has_prompt = any(own.get("prompt") and not own.get("chat", config["chat"]) for own in sections)
        cure = " To avoid that, end the prompt with a line end rather than a space." * has_prompt
        yield f"In {counted(count, 'example')}, a token spans the start of the answer, and is trained.{cure}"
    if count := summary.total_of("other", "context_turns"):
        yield (
            f"{counted(count, 'turn')} in `messages` must not be trained, and have `weight: 0`, which TRL ignores. "
            "For such a trainer, set `tokenizer`, or `columns: [prompt, completion]` to train each last answer."
        )
    counts = (name for totals in summary.manifest["splits"].values() for name in totals["other"])
    if unused := sorted({name.removeprefix(UNUSED) for name in counts if name.startswith(UNUSED)}):
        yield f"These fields are not used: {', '.join(unused)}. To store a record's field, name it in `keep`."


def _of_test_sets(summary: Summary) -> Iterator[str]:
    for account in summary.test_sets:
        other, items = account.metrics.counts.other, account.metrics.records
        if (unsought := other["too_short"] + other["too_common"]) > UNSOUGHT_SHARE * items:
            yield (
                f"{percent(unsought, items)} of the items of the test set {account.source} are not looked for within "
                "documents, as they are too short or hold only common text. "
                "Give its `text` more fields, or lower its `ngram`."
            )
        if empty := other["empty_items"]:
            yield f"The test set {account.source} has {counted(empty, 'empty item')}. Check its `text`."


def _of_mixture(summary: Summary) -> Iterator[str]:
    mixture = summary.manifest.get("mixture", {})
    budget = sum(own["asked"] for own in mixture.values())
    for name, own in mixture.items():
        if abs(own["achieved"] - own["asked"]) > MIXTURE_TOLERANCE * budget:
            yield (
                f"The source {name} gives {own['achieved']:,} tokens where {own['asked']:,} were asked, as its "
                "documents are large for this budget. Raise `token_budget`, or set `max_length`."
            )
    if len(mixture) > 1 and summary.config["shuffle"] is False:
        yield "The sources of the mixture follow one another. Unless the trainer shuffles, set `shuffle: true`."


def _of_splits(summary: Summary) -> Iterator[str]:
    if limit := max(source.get("limit", summary.config.get("limit")) or 0 for source in summary.config["input"]):
        yield f"This is a trial: because of `limit`, only the first {counted(limit, 'record')} of a source were read."
    for split, totals in by_split(summary.manifest).items():
        records, tokens, padding = totals.records or 0, totals.tokens or 0, totals.padding
        if tokens < FEW_TOKENS if tokens else records < FEW_RECORDS:
            held = counted(records, "record") + f", {counted(tokens, 'token')}" * bool(tokens)
            cure = "Raise `validation`" if split == "validation" and summary.config["validation"] else "Check `input`"
            yield f"The split {split} is tiny: {held}. {cure} if you expected more."
        elif padding > PADDING_SHARE * (tokens + padding):
            yield (
                f"Padding fills {percent(padding, tokens + padding)} of the split {split}. "
                "`packing: best-fit` or a lower `sequence_length` wastes less."
            )
        if (invalid := totals.dropped.get("invalid", 0)) > INVALID_SHARE * totals.read:
            yield f"{percent(invalid, totals.read)} of the split {split} was invalid. rejected.jsonl says why."
