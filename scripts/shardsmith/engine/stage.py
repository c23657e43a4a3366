"""What a stage is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from shardsmith.core.column_names import HIDDEN

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context


class Stage(ABC):
    """A subclass is a frozen dataclass whose fields can be written as JSON. That JSON is its fingerprint."""

    VERSION: ClassVar[int] = 1
    """Raise it when the same fields give other blocks, so that caches are rebuilt."""
    keeps_ids = False
    """Whether every record passes with its ids as they are, so that a cached shard of them may be linked."""
    only_drops = False
    """Whether it does nothing but drop records, so that a sample may do without it."""
    is_slow = False
    """Whether running it again would take much longer than reading its blocks from the cache."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        """The schema of the blocks that it makes of blocks of `given`."""
        return given

    @abstractmethod
    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        """Blocks may be empty. A record is dropped through `context.keep_only`, which counts it."""


class Redo(Exception):
    """Raised by a stage whose blocks so far must not be used. The task starts again with `replacement` in its place."""

    def __init__(self, stage: Stage, replacement: Stage) -> None:
        super().__init__()
        self.stage, self.replacement = stage, replacement


@dataclass(frozen=True)
class RemoveColumns(Stage):
    """Removes the columns with these names, and those of our own whose names start with one of `prefixes`."""

    names: list[str] | None = field(default_factory=list)
    """None for all the columns that are not our own."""
    prefixes: list[str] = field(default_factory=list)

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        for place, name in reversed(list(enumerate(given.names))):
            is_named = not name.startswith(HIDDEN) if self.names is None else name in self.names
            if is_named or name.startswith(tuple(self.prefixes)):
                given = given.remove(place)
        return given

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        return (block.select(self.schema(block.schema, context).names) for block in blocks)
