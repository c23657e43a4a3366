"""The reasons for which records are dropped. That of a filter is like gopher_quality:min_words. Cheap to import."""

from collections import Counter
from collections.abc import Iterable, Mapping

_FOR_ENGLISH = "gopher_repetition", "gopher_quality", "c4", "fineweb_quality"


def by_filter(dropped: Mapping[str, int]) -> Counter[str]:
    """The counts, with the rules of each filter added up under its name."""
    totals: Counter[str] = Counter()
    for reason, count in dropped.items():
        totals[reason.partition(":")[0]] += count
    return totals


def hint(reasons: Iterable[str]) -> str:
    """What to know when these reasons take most of a source. It starts with a space, or is empty."""
    if not any(reason.partition(":")[0] in _FOR_ENGLISH for reason in reasons):
        return ""
    return (
        " These rules are for English prose, and drop most code and text in other languages. "
        "Give such a source its own `filters`, such as `fineweb2`, or `filters: []`."
    )
