"""What each rule has left of each source, and the warning when the filters take most of one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from shardsmith.core import reasons
from shardsmith.core.counts import Counts
from shardsmith.core.wording import counted, percent
from shardsmith.report.totals import by_split

if TYPE_CHECKING:
    from shardsmith.report.summary import Summary

MOST, WARNED_SOURCES = 0.5, 3

_BEFORE_FILTERS = "invalid", "where", "transform", "empty"
_AFTER_FILTERS = "overlong", "duplicate", "near_duplicate", "contaminated"


class Step(NamedTuple):
    reason: str
    threshold: str
    dropped: int
    left: int


class Funnel(NamedTuple):
    source: str
    read: int
    steps: list[Step]
    """In the order in which they apply. Rules that dropped nothing are left out."""
    removed_lines: int


def of(summary: Summary) -> list[Funnel]:
    """Those of the sources that have lost something, over all splits, and the largest loss first."""
    counts: dict[str, Counts] = defaultdict(Counts)
    for split in by_split(summary.manifest).values():
        for name, own in split.sources.items():
            counts[name].add(Counts(own.read, +Counter(own.dropped), Counter(own.other)))
    thresholds = {own.source: own.metrics.thresholds for own in summary.accounts if own.metrics.thresholds}
    losing = [name for name, own in counts.items() if own.dropped or own.other["removed_lines"]]
    losing.sort(key=lambda name: -counts[name].dropped.total())
    return [_funnel(name, counts[name], thresholds.get(name, {})) for name in losing]


def _funnel(source: str, counts: Counts, thresholds: dict[str, str]) -> Funnel:
    steps, left = [], counts.read
    for reason in dict.fromkeys([*_BEFORE_FILTERS, *thresholds, *_AFTER_FILTERS, *sorted(counts.dropped)]):
        if dropped := counts.dropped[reason]:
            left -= dropped
            steps.append(Step(reason, thresholds.get(reason, ""), dropped, left))
    return Funnel(source, counts.read, steps, counts.other["removed_lines"])


def warnings(summary: Summary) -> Iterator[str]:
    """The share is of the documents that reached the filters."""
    found = []
    for funnel in of(summary):
        if steps := [step for step in funnel.steps if ":" in step.reason]:
            reached, dropped = steps[0].left + steps[0].dropped, sum(step.dropped for step in steps)
            if dropped > MOST * reached:
                top = max(steps, key=lambda step: step.dropped)
                share, top_share = percent(dropped, reached), percent(top.dropped, reached)
                found.append((f"{share} of {funnel.source} (`{top.reason}` took {top_share})", top.reason))
    if found:
        named = [text for text, _ in found[:WARNED_SOURCES]]
        named += [f"and most of {counted(len(found) - len(named), 'more source')}"] * (len(found) > len(named))
        yield (
            f"The filters dropped {', '.join(named)}.{reasons.hint(reason for _, reason in found)} "
            "The report has samples of what each rule dropped."
        )
