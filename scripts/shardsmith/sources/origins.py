"""Which file and line each row of a part's blocks came from.

Readers speak of places: the number of the span times `FILE_STEP`, plus the line within it.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.sources.base import FILE_STEP, Tally

if TYPE_CHECKING:
    from shardsmith.sources.spaces import Positions
    from shardsmith.sources.streams import File

_RUN_FIELDS = "record", "file", "line"


class Origins(NamedTuple):
    """Runs of rows on consecutive lines: row `record[r] + k` is in `files[file[r]]`, at `line[r] + k`."""

    files: list[str]
    units: list[str]
    """For each file, what `line` counts: "line", "row", "record", or "" for an image."""
    count: int  # type: ignore[assignment]
    record: Positions
    file: Positions
    line: Positions
    """From 1, counted from the start of the span."""

    def locate(self, rows: Positions) -> tuple[Positions, Positions]:
        """The file and the line of each row."""
        runs = np.searchsorted(self.record, rows, side="right") - 1
        return self.file[runs], self.line[runs] + (rows - self.record[runs])

    def with_copies(self, rows: Positions) -> Origins:
        """Return the table with a further row for each of these, which has the same file and line."""
        numbers = np.arange(self.count, self.count + len(rows))
        file, line = self.locate(rows)
        record, file, line = map(np.append, (self.record, self.file, self.line), (numbers, file, line))
        return Origins(self.files, self.units, self.count + len(rows), record, file, line)

    def to_bytes(self) -> bytes:
        """An Arrow stream of the differences from run to run, which compress well."""
        steps = {name: arrays.of_numbers(np.diff(getattr(self, name), prepend=0)) for name in _RUN_FIELDS}
        block = pa.record_batch(steps, metadata={"files": json.dumps([self.files, self.units, self.count])})
        sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, block.schema, options=options) as writer:
            writer.write_batch(block)
        return bytes(sink.getvalue())

    @classmethod
    def from_bytes(cls, content: bytes) -> Origins:
        (block,) = pa.ipc.open_stream(content)
        block.validate(full=True)
        files, units, count = json.loads(block.schema.metadata[b"files"])
        return cls(files, units, count, *(np.cumsum(arrays.numbers(block[name])) for name in _RUN_FIELDS))


def note(tally: Tally, places: Positions) -> None:
    """The places of the next rows."""
    if len(places):
        firsts = np.flatnonzero(np.diff(places, prepend=places[0]) != 1)
        tally.runs.append((firsts + tally.rows, places[firsts]))
        tally.rows += len(places)


def in_bundle(files: list[File], firsts: Positions, lines: Positions) -> Positions:
    """The places of lines, counted from 0, in the joined text of files that begin at the lines `firsts`."""
    shifts = np.array([file.place + 1 for file in files]) - firsts
    places: Positions = lines + shifts[np.searchsorted(firsts, lines, side="right") - 1]
    return places


def gathered(tally: Tally) -> Origins:
    rows, places = (np.concatenate([np.zeros(0, np.int64), *(run[side] for run in tally.runs)]) for side in (0, 1))
    is_new = np.diff(places - rows, prepend=places[:1] - 1) != 0
    file, line = np.divmod(places[is_new], FILE_STEP)
    return Origins(tally.files, tally.units, tally.rows, rows[is_new], file, line)
