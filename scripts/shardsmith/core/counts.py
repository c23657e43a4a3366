"""How many records were read, added, written and dropped. Cheap to import."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Counts:
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    other: Counter[str] = field(default_factory=Counter)
    """Further figures that add up over tasks, such as `repaired` and `padding`."""
    added: int = 0
    """The records that steps have given beyond one for each that they got."""

    def __post_init__(self) -> None:
        self.dropped, self.other = Counter(self.dropped), Counter(self.other)

    @property
    def documents(self) -> int:
        """Those that are written."""
        return self.read + self.added - self.dropped.total()

    def add(self, other: "Counts") -> None:
        self.read += other.read
        self.added += other.added
        self.dropped.update(other.dropped)
        self.other.update(other.other)


FURTHER_EXAMPLES = "further_examples"
"""Counts the examples that conversations give beyond their first."""
COPIES = "copies"
"""Counts the added records that repeat another, as `top` gives them."""
