"""The manifest's totals, as a run's summary, `inspect` and the report all show them. Cheap to import."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from shardsmith.core import reasons


@dataclass(frozen=True)
class Totals:
    """The counts of a split, or of one source within a split."""

    read: int
    documents: int
    records: int | None
    """None where the manifest does not give it by source."""
    tokens: int | None
    """Without padding. None where the manifest does not give it by source."""
    padding: int
    dropped: Mapping[str, int]
    other: Mapping[str, int]
    sources: Mapping[str, Self]
    added: int = 0

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        other, tokens = dict(stored["other"]), stored["tokens"]
        padding = stored.get("padding", other.pop("padding", 0))
        if tokens and "padding" not in stored:
            tokens -= padding  # Manifests without the key `padding` count padding as tokens.
        sources = {name: cls.from_json(source) for name, source in stored.get("sources", {}).items()}
        counts = stored["read"], stored["documents"], stored["records"], tokens, padding
        return cls(*counts, stored["dropped"], other, sources, stored.get("added", 0))

    @property
    def dropped_by_filter(self) -> Counter[str]:
        """The rules of each filter count as one reason."""
        return reasons.by_filter(self.dropped)

    @property
    def positions(self) -> int:
        """Tokens and padding together."""
        return (self.tokens or 0) + self.padding


def by_split(manifest: Mapping[str, Any]) -> dict[str, Totals]:
    return {split: Totals.from_json(stored) for split, stored in manifest["splits"].items()}
