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
    total: int
    """The records that were read, and those that had been added by then."""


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
    is_early: dict[str | None, dict[str, bool]] = defaultdict(dict)
    for account in summary.accounts:
        thresholds[account.source] |= account.metrics.thresholds
        if (before := account.metrics.dropped_before_adding) is not None:
            known = is_early[account.source]
            for reason, dropped in (+account.metrics.counts.dropped).items():
                known[reason] = known.get(reason, True) and dropped == before.get(reason)
    losing = sorted((name for name in counts if counts[name].dropped), key=lambda name: -counts[name].dropped.total())
    return [
        _funnel(name, counts[name], summary.reasons.get(name, ()), thresholds[name], is_early[name]) for name in losing
    ]


def _funnel(
    source: str, counts: Counts, order: Sequence[str], thresholds: dict[str, str], is_early: dict[str, bool]
) -> Funnel:
    """`is_early` says by reason whether all its drops came before a step added records, where that is known."""

    def place(reason: str) -> int:
        step = reason.partition(":")[0]
        return order.index(step) if step in order else len(order)

    last_early = max((place(reason) for reason in is_early if is_early[reason]), default=-1)

    def is_late(reason: str) -> bool:
        return not is_early.get(reason, place(reason) < last_early)

    losses, left, total = [], counts.read, counts.read
    reasons = dict.fromkeys([*thresholds, *sorted(counts.dropped)])
    for reason in sorted(reasons, key=lambda reason: (is_late(reason), place(reason))):
        if dropped := counts.dropped[reason]:
            if total == counts.read and (dropped > left or is_late(reason)):
                left, total = left + counts.added, total + counts.added
            left -= dropped
            losses.append(Loss(reason, thresholds.get(reason, ""), dropped, left, total))
    return Funnel(source, counts.read, counts.added, losses)
