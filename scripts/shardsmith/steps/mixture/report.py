"""What the report says of a mixture."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shardsmith.report.report import Report
from shardsmith.report.sections import COLOURS, source_colours
from shardsmith.report.summary import Summary

TOLERANCE = 0.005


def add_to(report: Report) -> None:
    report.add_section(Path(__file__).with_name("mixture.html.jinja"), rows=_rows(report.summary))
    report.warn(*_warnings(report.summary))


class MixtureRow(NamedTuple):
    name: str
    colour: int
    asked: int
    available: int
    achieved: int


def _rows(summary: Summary) -> list[MixtureRow]:
    colours, stored = source_colours(summary), summary.manifest["mixture"]
    return [MixtureRow(name, colours.get(name, COLOURS - 1), **figures) for name, figures in stored.items()]


def _warnings(summary: Summary) -> Iterator[str]:
    mixture = summary.manifest["mixture"]
    budget = sum(tokens["asked"] for tokens in mixture.values())
    for name, tokens in mixture.items():
        if abs(tokens["achieved"] - tokens["asked"]) > TOLERANCE * budget:
            yield (
                f"The source {name} gives {tokens['achieved']:,} tokens where {tokens['asked']:,} were asked, as its "
                "documents are large for this budget. Raise `token_budget`, or set `max_length`."
            )
    if len(mixture) > 1 and summary.config["shuffle"] is False:
        yield "The sources of the mixture follow one another. Unless the trainer shuffles, set `shuffle: true`."
