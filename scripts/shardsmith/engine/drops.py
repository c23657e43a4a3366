"""The list of every record that a task has dropped, for `shardsmith inspect --dropped`."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.engine import excerpts

ENTRY = np.dtype([("record", "<i8"), ("other_part", "<u8"), ("other_origin", "<u4"), ("similarity", "<f4")])
"""A dropped record, and the record that it was found to match, if that is the reason.

`record` is an origin. A record that a reader dropped never got one, and has its place instead, negated.
"""

Entries = NDArray[np.void]

_FIELDS = ENTRY.names or ()


class DropLog:
    def __init__(self) -> None:
        self._records: dict[str, list[NDArray[np.int64]]] = defaultdict(list)
        self._excerpts: dict[str, list[pa.RecordBatch]] = defaultdict(list)
        self.urls: dict[str, list[pa.Array]] = defaultdict(list)
        """By reason, the field `url` of those records that had one."""
        self.matches: dict[str, Entries] = {}
        """By reason, what its records match, in the order of their origins."""

    def __bool__(self) -> bool:
        return bool(self._records)

    def add(self, reason: str, origins: NDArray[np.uint32], starts: pa.RecordBatch | None = None) -> None:
        self._records[reason].append(origins.astype(np.int64))
        self._excerpts[reason].append(excerpts.empty(len(origins)) if starts is None else starts)

    def add_places(self, reason: str, places: NDArray[np.int64]) -> None:
        self._records[reason].append(-places)
        self._excerpts[reason].append(excerpts.empty(len(places)))

    def extend(self, other: "DropLog") -> None:
        for reason, records in other._records.items():
            self._records[reason] += records
            self._excerpts[reason] += other._excerpts[reason]
        for reason, urls in other.urls.items():
            self.urls[reason] += urls
        for reason, matches in other.matches.items():
            self.add_matches(reason, matches)

    def add_matches(self, reason: str, matches: Entries) -> None:
        """Several passes may drop for one reason. Where two have matched a record, the earlier one counts."""
        both = np.concatenate([self.matches.get(reason, matches[:0]), matches])
        self.matches[reason] = both[np.argsort(both["record"], kind="stable")]

    def clear(self) -> None:
        self._records.clear()
        self._excerpts.clear()
        self.urls.clear()

    def to_bytes(self) -> bytes:
        """An Arrow file with a batch for each reason."""
        fields = {name: pa.from_numpy_dtype(ENTRY[name]) for name in _FIELDS}
        schema = pa.schema([*fields.items(), *excerpts.SCHEMA], {"reasons": json.dumps(list(self._records))})
        sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_file(sink, schema, options=options) as writer:
            for reason in self._records:
                entries, starts = self._entries(reason), pa.concat_batches(self._excerpts[reason])
                columns = [arrays.of_numbers(entries[name].copy()) for name in _FIELDS]
                writer.write_batch(pa.RecordBatch.from_arrays([*columns, *starts.columns], schema=schema))
        return bytes(sink.getvalue())

    def _entries(self, reason: str) -> Entries:
        records = np.concatenate(self._records[reason])
        if (matches := self.matches.get(reason)) is not None:
            return matches[matches["record"].searchsorted(records)]
        entries = np.zeros(len(records), ENTRY)
        entries["record"] = records
        return entries


def read(path: Path, reason: str) -> tuple[Entries, pa.RecordBatch]:
    """Return the records that were dropped for this reason, and their excerpts."""
    with pa.OSFile(bytes(path)) as file:
        reader = pa.ipc.open_file(file)
        reasons = json.loads(reader.schema.metadata[b"reasons"])
        if reason not in reasons:
            return np.zeros(0, ENTRY), excerpts.empty(0)
        block = reader.get_batch(reasons.index(reason))
    block.validate(full=True)
    entries = np.zeros(len(block), ENTRY)
    for name in _FIELDS:
        entries[name] = arrays.numbers(block[name])
    has_excerpts = "excerpt" in block.schema.names  # The notes of a data set made by 0.2 have none.
    return entries, block.select(excerpts.SCHEMA.names) if has_excerpts else excerpts.empty(len(block))
