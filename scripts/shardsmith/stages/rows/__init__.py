"""Documents of any length in, rows of one length out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa

from shardsmith.core.ragged import Ragged
from shardsmith.stages.rows import best_fit, concat, pad
from shardsmith.stages.rows.columns import Layout, render, schema
from shardsmith.stages.rows.packed import Packed

__all__ = ["PACKINGS", "Layout", "rows", "schema"]

BLOCK_BYTES = 1 << 22
PACKINGS: dict[str, Callable[[Iterable[Ragged], int], Iterator[Packed]]] = {
    "concat": concat.pack,
    "pad": pad.pack,
    "best-fit": best_fit.pack,
}


def rows(
    blocks: Iterable[pa.RecordBatch], layout: Layout, id_type: pa.DataType, figures: Counter[str]
) -> Iterator[pa.RecordBatch]:
    """Pack the column `tokens`, and add the pad tokens to `figures["padding"]`.

    Neither the rows nor their division into blocks depend on how the input is divided.
    """
    fields = schema(layout, id_type)
    row_bytes = layout.length * sum(field.type.value_type.byte_width for field in fields)
    documents = (Ragged.from_arrow(block["tokens"]) for block in blocks if block.num_rows)
    for packed in PACKINGS[layout.packing](documents, layout.length):
        for some in packed.divided(max(1, BLOCK_BYTES // row_bytes)):
            figures["padding"] += len(some.fills) * layout.length - len(some.tokens)
            yield render(some, layout, fields)
