"""The settings of `extract`. Cheap to import."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Literal

from shardsmith.core.extras import require_extra
from shardsmith.engine.compiled import require_compiled
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import DocumentStep
from shardsmith.steps import register
from shardsmith.steps.extract import EXTRACT

if TYPE_CHECKING:
    from shardsmith.steps.extract.main_text import MainText

_PACKAGES = {"resiliparse": ["resiliparse"], "trafilatura": ["resiliparse", "trafilatura", "lxml"]}
"""Those whose versions decide each library's result. Resiliparse measures the depth for both."""
_MOST_DEPTH = 2000


@register("extract")
@dataclass(frozen=True)
class Extract(DocumentStep):
    """Replaces HTML with its main text. It needs the extra `web`."""

    library: Literal["resiliparse", "trafilatura"] = "resiliparse"
    """Trafilatura finds the main text better, and is about ten times slower."""
    max_bytes: int = 5_000_000
    max_depth: int = 256
    """A larger or more deeply nested page is dropped."""

    rule = EXTRACT
    edits_text = True
    follows = ("urls",)

    def __post_init__(self) -> None:
        if self.max_bytes < 1 or not 3 <= self.max_depth <= _MOST_DEPTH:
            raise ValueError(f"`max_bytes` must be positive, and `max_depth` from 3 to {_MOST_DEPTH}")

    def stages(self, records: Records) -> Sequence[Stage]:
        return [self.stage()]

    def stage(self) -> MainText:
        from shardsmith.steps.extract.main_text import MainText

        require_extra("web", "The step `extract`", *_PACKAGES[self.library])
        require_compiled(f"{__package__}._nesting", self.name)
        versions = {name: version(name) for name in _PACKAGES[self.library]}
        return MainText(self.library, self.max_bytes, self.max_depth, versions)
