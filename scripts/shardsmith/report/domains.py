"""The domains that lost most records."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from shardsmith.report.summary import Summary

LISTED = 15


class DomainRow(NamedTuple):
    name: str
    dropped: int
    reasons: list[tuple[str, int]]
    """The most frequent, with their counts."""


class Domains(NamedTuple):
    rows: list[DomainRow]
    dropped: int
    """All records that the run has dropped."""
    uncounted: list[tuple[str, int]]
    """By reason, those of them that were dropped without the column `url`. The most come first."""


def of(summary: Summary, masked: Callable[[str], str]) -> Domains | None:
    """Returns None if no dropped record had a URL."""
    dropped, with_url = Counter[str](), Counter[str]()
    losses: dict[str, Counter[str]] = defaultdict(Counter)
    for account in summary.accounts:
        dropped.update(account.metrics.counts.dropped)
        with_url.update(account.metrics.dropped_with_url)
        for key, count in account.metrics.lost_domains.items():
            domain, _, reason = key.partition(" ")
            losses[domain][reason] += count
    worst = sorted(losses, key=lambda domain: (-losses[domain].total(), domain))[:LISTED]
    rows = [DomainRow(masked(domain), losses[domain].total(), losses[domain].most_common(3)) for domain in worst]
    return Domains(rows, dropped.total(), (dropped - with_url).most_common()) if rows else None
