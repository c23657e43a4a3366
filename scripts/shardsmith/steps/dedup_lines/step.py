"""The settings of `dedup_lines`, and what its jobs call. Cheap to import."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from shardsmith.steps import register
from shardsmith.steps.repeats.found import Found, Index
from shardsmith.steps.repeats.step import RepeatStep, require_at_least

if TYPE_CHECKING:
    from shardsmith.core.ragged import Ragged


@register("dedup_lines")
@dataclass(frozen=True)
class DedupLines(RepeatStep):
    """Cuts lines that many documents share, such as menus."""

    VERSION: ClassVar[int] = 1

    documents: int = 5
    """A line that stands in at least so many documents is cut from all of them."""

    piece = "line"

    def __post_init__(self) -> None:
        require_at_least("documents", self.documents, 2)

    def index(self, texts: Iterable[Ragged], target: Index) -> None:
        from shardsmith.steps.dedup_lines import lines

        lines.count(texts, target["keys"])

    def match(self, keys: list[Path], bucket: int, buckets: int, target: Path) -> None:
        from shardsmith.steps.dedup_lines import lines

        lines.find_common(keys, bucket, buckets, self.documents, target)

    def finder(self, part: int, index_of: Callable[[int], Index], matches: list[Path]) -> Callable[[Ragged], Found]:
        from shardsmith.steps.dedup_lines import lines

        return lines.CommonLines(matches, part).find
