"""The report while it is put together. Each step adds its own sections and warnings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from shardsmith.core.wording import one_line
from shardsmith.report.spelling import Speller
from shardsmith.report.summary import Summary


class Place(Enum):
    """Where a section stands on the page."""

    AFTER_FUNNEL = auto()
    BESIDE_LENGTHS = auto()
    BEFORE_SAMPLES = auto()
    AFTER_SAMPLES = auto()


class Section(NamedTuple):
    place: Place
    template: Path
    values: dict[str, Any]


@dataclass
class Report:
    summary: Summary
    cache: Path
    speller: Speller | None = None
    masks: Sequence[Callable[[str], str]] = ()
    warnings: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    funnel_notes: list[str] = field(default_factory=list)

    def masked(self, text: str) -> str:
        """Return an excerpt as the page may show it. The page is published, and its excerpts may be from any step."""
        for mask in self.masks:
            text = mask(text)
        return text

    def warn(self, *warnings: str) -> None:
        """Show these at the top of the page, and at the end of the run."""
        self.warnings += map(one_line, warnings)

    def add_section(self, template: Path, place: Place = Place.AFTER_FUNNEL, /, **values: Any) -> None:
        """Add a Jinja template. Its values are escaped, and it can import the macros of report/templates."""
        self.sections.append(Section(place, template, values))
