"""What each step has left of each source."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from shardsmith.core.counts import Counts
from shardsmith.report.summary import Summary
from shardsmith.report.totals import by_split


class Loss(NamedTuple):
    reason: str
    threshold: str
    dropped: int
    left: int


class Funnel(NamedTuple):
    source: str
    read: int
    added: int
    losses: list[Loss]
    """In the order of the steps. Reasons for which nothing was dropped are left out."""


def counts_by_source(summary: Summary) -> dict[str, Counts]:
    """Return each source's counts over all splits."""
    counts: dict[str, Counts] = defaultdict(Counts)
    for split in by_split(summary.manifest).values():
        for name, source in split.sources.items():
            counts[name].add(Counts(source.read, +Counter(source.dropped), Counter(source.other), source.added))
    return counts


def of(summary: Summary) -> list[Funnel]:
    """Return the funnels of the sources that have lost something, with the largest loss first."""
    counts = counts_by_source(summary)
    thresholds: dict[str | None, dict[str, str]] = defaultdict(dict)
    for account in summary.accounts:
        thresholds[account.source] |= account.metrics.thresholds
    losing = sorted((name for name in counts if counts[name].dropped), key=lambda name: -counts[name].dropped.total())
    return [_funnel(name, counts[name], summary.reasons.get(name, ()), thresholds[name]) for name in losing]


def _funnel(source: str, counts: Counts, order: Sequence[str], thresholds: dict[str, str]) -> Funnel:
    def place(reason: str) -> int:
        step = reason.partition(":")[0]
        return order.index(step) if step in order else len(order)

    losses, left = [], counts.read + counts.added
    for reason in sorted(dict.fromkeys([*thresholds, *sorted(counts.dropped)]), key=place):
        if dropped := counts.dropped[reason]:
            left -= dropped
            losses.append(Loss(reason, thresholds.get(reason, ""), dropped, left))
    return Funnel(source, counts.read, counts.added, losses)
