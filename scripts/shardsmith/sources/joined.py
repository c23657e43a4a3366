"""How the planner tells a job what belongs to the records of its media files. Cheap to import."""

import base64
from collections.abc import Sequence
from typing import Any

from shardsmith.sources.base import Join, Joined, Unjoined


def as_listing(files: Sequence[Joined | None]) -> list[Any]:
    """Return the JSON for a part. It holds the part's rows themselves, so no job parses a metadata file."""
    import numpy as np
    import pyarrow as pa

    from shardsmith.core import arrays

    join, encoded = next(filter(None, files)).join, None
    if join.rows is not None:
        positions = np.array([file.row for file in files if file and file.row is not None], np.int64)
        taken = join.rows.take(arrays.of_numbers(positions))
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), taken.schema) as writer:
            writer.write_batch(taken)
        encoded = base64.b64encode(sink.getvalue()).decode()
    return [
        join.schema,
        encoded,
        [[file.sidecars, file.row is not None, file.unjoined] if file else [[], False, []] for file in files],
    ]


def from_listing(listing: list[Any]) -> list[Joined]:
    import pyarrow as pa

    schema, encoded, files = listing
    join = Join(schema, rows=pa.ipc.open_stream(base64.b64decode(encoded)).read_next_batch() if encoded else None)
    positions = iter(range(len(files)))
    return [
        Joined(join, tuple(map(tuple, sidecars)), next(positions) if has_row else None, tuple(map(Unjoined._make, bad)))
        for sidecars, has_row, bad in files
    ]
