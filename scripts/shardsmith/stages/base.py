"""What a stage is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.stages.context import Context


class Stage(ABC):
    """A subclass is a frozen dataclass whose fields can be written as JSON. That JSON is its fingerprint."""

    VERSION: ClassVar[int] = 1
    """Raise it when the same fields give other blocks, so that caches are rebuilt."""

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
