"""What the report says of the test sets."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shardsmith.core.wording import counted, percent
from shardsmith.engine.evidence import HITS
from shardsmith.report.report import Report
from shardsmith.report.summary import Summary

UNSOUGHT_SHARE = 0.1


def add_to(report: Report) -> None:
    report.add_section(Path(__file__).with_name("test_sets.html.jinja"), test_sets=list(_rows(report.summary)))
    report.warn(*_warnings(report.summary))


class TestSet(NamedTuple):
    name: str
    items: int
    empty: int
    too_short: int
    too_common: int
    hits: int


def _rows(summary: Summary) -> Iterator[TestSet]:
    for account in summary.test_sets:
        name, other = str(account.source), account.metrics.counts.other
        hits, empty = summary.total_of("other", HITS + name), other["empty_items"]
        yield TestSet(name, account.metrics.records + empty, empty, other["too_short"], other["too_common"], hits)


def _warnings(summary: Summary) -> Iterator[str]:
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
