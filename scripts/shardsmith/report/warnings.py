"""The warnings about a data set as a whole. Those about one step's work are in its folder."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from shardsmith import trainers
from shardsmith.core.wording import counted, percent
from shardsmith.report.totals import by_split

if TYPE_CHECKING:
    from shardsmith.report.summary import Summary


PADDING_SHARE = 0.3
FEW_RECORDS, FEW_TOKENS = 100, 10_000


def of(summary: Summary) -> list[str]:
    return [*_of_splits(summary), *trainers.warnings(trainers.Output("", summary.manifest), summary.rows)]


def _of_splits(summary: Summary) -> Iterator[str]:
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
