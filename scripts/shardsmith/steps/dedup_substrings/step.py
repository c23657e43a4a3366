"""The settings of `dedup_substrings`, and what its jobs call. Cheap to import."""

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


@register("dedup_substrings")
@dataclass(frozen=True)
class DedupSubstrings(RepeatStep):
    """Cuts long passages that are repeated."""

    VERSION: ClassVar[int] = 1

    bytes: int = 500
    """A stretch of at least so many bytes is cut wherever it has stood before."""

    piece = "substring"
    suffixes = "keys", "pairs", "texts"

    def __post_init__(self) -> None:
        require_at_least("bytes", self.bytes, 32)

    def index(self, texts: Iterable[Ragged], target: Index) -> None:
        from shardsmith.steps.dedup_substrings import anchors

        anchors.index(texts, self.bytes, target)

    def match(self, keys: list[Path], bucket: int, buckets: int, target: Path) -> None:
        from shardsmith.steps.dedup_substrings import anchors

        anchors.pair_across_runs(keys, bucket, buckets, target)

    def finder(self, part: int, index_of: Callable[[int], Index], matches: list[Path]) -> Callable[[Ragged], Found]:
        from shardsmith.steps.dedup_substrings.stretches import Stretches

        return Stretches(part, index_of, matches, self.bytes).find
