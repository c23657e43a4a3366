"""What the report shows of the records that were dropped for matching another. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shardsmith.engine.samples import Sample

CONTAMINATED = "contaminated"
HITS = "test_set:"
"""With a test set's name, the key in `Counts.other` of the number of documents that overlap with it."""
EXAMPLES = 4


@dataclass(frozen=True)
class Example:
    """A dropped record and its match: the copy that was kept or seen before, or a test item."""

    origin: int
    other_part: int
    """The id of the match's part, or the number of its test set."""
    other_origin: int
    similarity: float = 0
    excerpts: list[list[str]] = field(default_factory=list)
    """Of a document and of its test item: the text before the shared words, those words, and the text after them."""


@dataclass
class Evidence:
    """Examples of the records that one part has lost for one reason."""

    examples: list[Example]
    part: int | None = None
    """The id by which matches name this part."""
    wanted: list[int] = field(default_factory=list)
    """The origins of its records that are either side of some part's example."""
    samples: list[Sample] = field(default_factory=list)
    """Those records, once `Select` has met them."""

    def after(self, earlier: Evidence | None) -> Evidence:
        """Return it together with that of an earlier pass for the same reason."""
        if earlier is None:
            return self
        return replace(self, examples=earlier.examples + self.examples, samples=earlier.samples + self.samples)
