"""What jobs note so that a record can be traced to its file and line. Little is stored, and `tracing` does the rest.

A feed's report has a `trail`. It names these files of the cache:

    part     the part's files, and the runs of its documents that lie on consecutive lines
    kept     with dedup or validation: a bit for each document of the part
    lengths  with fixed-length rows: the tokens in each document that was kept
    mixed    of a range of the shuffle: the number of the feed that each record is from
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core.arrays import of_numbers
from shardsmith.sources.origins import Origins

Trail = dict[str, Any]

DAMAGE = OSError, ValueError, LookupError, pa.ArrowException
"""What reading raises when one of the report's files in the cache is missing or damaged."""


def encode(**arrays: NDArray[Any]) -> bytes:
    """Arrays of whole numbers, each in the smallest type that holds it, compressed."""
    table = pa.Table.from_arrays([_one_list(narrow(array)) for array in arrays.values()], list(arrays))
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _one_list(values: NDArray[Any]) -> pa.Array:
    """From buffers, since a conversion would import numpy.ma."""
    items, offsets = of_numbers(np.ascontiguousarray(values)), pa.py_buffer(np.array([0, len(values)], np.int64))
    return pa.Array.from_buffers(pa.large_list(items.type), 1, [None, offsets], children=[items])


def narrow(array: NDArray[Any]) -> NDArray[Any]:
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    return array.astype(np.min_scalar_type(min(low, -high - 1) if low < 0 else high), copy=False)


def read(path: Path) -> dict[str, NDArray[Any]]:
    (batch,) = pa.ipc.open_stream(path.read_bytes())
    batch.validate(full=True)
    return {name: batch[name].values.to_numpy() for name in batch.schema.names}


def encode_part(origins: Origins) -> bytes:
    names = np.frombuffer(json.dumps([origins.files, origins.units, origins.count]).encode(), np.uint8)
    steps = {name: np.diff(getattr(origins, name), prepend=0) for name in ("record", "file", "line")}
    return encode(names=names, **steps)


def read_part(path: Path) -> Origins:
    arrays = read(path)
    files, units, count = json.loads(arrays.pop("names").tobytes())
    return Origins(files, units, count, **{name: np.cumsum(steps, dtype=np.int64) for name, steps in arrays.items()})
