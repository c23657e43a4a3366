"""Notes the lengths of the records, and some samples, for the report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.core.column_names import IDS
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context


@dataclass(frozen=True)
class Measure(Stage):
    """A length is in tokens, those of the first token column; without a tokenizer it is in bytes."""

    has_pairs: bool = False
    """The length of a preference pair is that of its prompt and both answers."""

    keeps_ids = True

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np

        from shardsmith.core import arrays
        from shardsmith.core.blocks import named, visible
        from shardsmith.core.lengths import Lengths
        from shardsmith.engine import samples

        metrics = context.metrics
        metrics.lengths = Lengths()
        for block in filter(len, blocks):
            if ids := named(block.schema, IDS):
                counted = ids if self.has_pairs else ids[:1]
                metrics.lengths.add(np.sum([np.diff(arrays.offsets(block[name])) for name in counted], axis=0))
            else:
                metrics.lengths.add(arrays.record_sizes(block.select(visible(block.schema))))
            if not metrics.samples_file:
                metrics.samples_file = context.save("samples", serial.dumps(samples.of_block(block)).encode())
            yield block
