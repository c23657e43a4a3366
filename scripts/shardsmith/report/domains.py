"""The domains that lost most records."""

from collections import Counter, defaultdict
from typing import NamedTuple

from shardsmith.report.summary import Summary

LISTED = 15


class DomainRow(NamedTuple):
    name: str
    dropped: int
    reasons: list[tuple[str, int]]
    """The most frequent, with their counts."""


def of(summary: Summary) -> list[DomainRow]:
    losses: dict[str, Counter[str]] = defaultdict(Counter)
    for account in summary.accounts:
        for key, count in account.metrics.lost_domains.items():
            domain, _, reason = key.partition(" ")
            losses[domain][reason] += count
    worst = sorted(losses, key=lambda domain: (-losses[domain].total(), domain))[:LISTED]
    return [DomainRow(domain, losses[domain].total(), losses[domain].most_common(3)) for domain in worst]
