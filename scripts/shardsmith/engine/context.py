"""What a running stage can reach besides its blocks."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from shardsmith.core import blocks, types
from shardsmith.core.column_names import FIRST
from shardsmith.core.files import write_whole
from shardsmith.engine import excerpts, samples
from shardsmith.engine.cache import Cache
from shardsmith.engine.drops import DropLog
from shardsmith.engine.metrics import Metrics

DROPPED_SAMPLES = 3
"""How many records a task keeps as samples for each reason."""


class InputBatch(NamedTuple):
    """A batch that a costly step is given."""

    first_row: int
    """Counts all records that reach the step in this part."""
    block: pa.RecordBatch


@dataclass
class Context:
    output: Path
    """The folder in which the data set is built."""
    cache: Path
    name: str
    """Starts the names of the files that it keeps."""
    say: Callable[[str], None]
    """Tells the user something, once in a run."""
    shared: dict[str, Any] = field(default_factory=dict)
    """What is costly to load, and serves all tasks of the job."""
    metrics: Metrics = field(default_factory=Metrics)
    locate: Callable[[int], tuple[str, str | None]] = lambda origin: ("the input", None)
    """Gives the file of an origin and the place in it, for a message. Whatever reads the blocks sets it."""
    drops: DropLog = field(default_factory=DropLog)
    files_read: list[str] = field(default_factory=list)
    """The input files that have been opened so far."""
    input_batch: InputBatch | None = None
    """In the task of a costly step, the batch that the step is working on."""
    shortened: list[NDArray[np.uint32]] = field(default_factory=list)
    """The origins of the records whose text was cut short, since they are known to be dropped later."""
    handed_over: dict[str, list[pa.RecordBatch]] = field(default_factory=dict)
    """By its stem, the blocks of a task that has followers. The task fills the list, and they read from it."""
    planning: Cache | None = None
    """Set while the planner tries the stages on a sample. It has the results of earlier trials."""

    def file(self, kind: str) -> str:
        """The name of a file in the cache that lasts as long as the task's result."""
        return f"{kind}/{self.name}"

    def save(self, kind: str, content: bytes) -> str:
        write_whole(self.cache / self.file(kind), content, self.output)
        return self.file(kind)

    def keep_only(self, block: pa.RecordBatch, mask: ArrayLike, reason: str) -> pa.RecordBatch:
        """Return the rows for which `mask` is true, and not null. The others are counted as dropped."""
        mask = np.asarray(mask, np.bool_)
        self.count_dropped(block, ~mask, reason)
        return blocks.where(block, mask)

    def count_dropped(
        self, block: pa.RecordBatch, mask: NDArray[np.bool_], reason: str, note: Callable[[int], str] = lambda row: ""
    ) -> None:
        """A document that comes in pieces is counted by its first piece. `note` says more of a row, for its sample."""
        if not (count := int(np.count_nonzero(mask))):
            return
        rows, counts = np.flatnonzero(mask & blocks.flags(block, FIRST)), self.metrics.counts
        if len(rows):
            counts.dropped[reason] += len(rows)
            kept = self.metrics.dropped.setdefault(reason, [])
            shown = rows[: DROPPED_SAMPLES - len(kept)].tolist()
            kept += (replace(samples.of_row(block, row), note=note(row)) for row in shown)
            self.drops.add(reason, blocks.origins(block)[rows], excerpts.of_rows(block, rows))
            if "url" in block.schema.names and types.is_text(block["url"].type):
                self.drops.urls[reason].append(blocks.take(block.select(["url"]), rows)[0])
        if count > len(rows):
            counts.other[f"{reason}_pieces"] += count - len(rows)
