"""The file in which the origin columns of a shard's records are kept, since the shard does not hold them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, blocks
from shardsmith.core.column_names import ORIGIN, PART, SEGMENTS


def set_aside(given: Iterable[pa.RecordBatch], schema: pa.Schema, target: Path) -> Iterator[pa.RecordBatch]:
    """Yields the blocks without our own columns, and writes the origins to `target`."""
    stored = blocks.subschema(schema, blocks.visible(schema))
    ours = blocks.subschema(schema, (name for name in (ORIGIN, SEGMENTS, PART) if name in schema.names))
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.OSFile(bytes(target), "wb") as file, pa.ipc.new_stream(file, ours, options=options) as writer:
        for block in filter(len, given):
            columns = [block[name] for name in ours.names]
            if _holds_steps(ours):
                columns[0] = arrays.of_numbers(np.diff(blocks.origins(block), prepend=np.uint32(0)))
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=ours))
            yield pa.RecordBatch.from_arrays([block[name] for name in stored.names], schema=stored)


def of_record(path: Path, record: int) -> dict[str, Any]:
    """The values of the origin columns, by their names."""
    with pa.OSFile(bytes(path)) as file:
        for block in pa.ipc.open_stream(file):
            if record < len(block):
                block.validate(full=True)
                values: dict[str, Any] = block[record : record + 1].to_pylist()[0]
                if _holds_steps(block.schema):
                    values[ORIGIN] = int(blocks.origins(block)[: record + 1].sum(dtype=np.uint32))
                return values
            record -= len(block)
    raise IndexError(f"{path} has too few records")


def _holds_steps(schema: pa.Schema) -> bool:
    """Unshuffled origins mostly count up by one, so their differences compress to almost nothing."""
    return bool(schema.names == [ORIGIN])
