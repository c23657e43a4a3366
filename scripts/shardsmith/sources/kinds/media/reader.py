"""Makes a record of each file, shaped as images are on the Hugging Face hub."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core.errors import InputError
from shardsmith.sources import origins, streams, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import Reading, Tally, printable
from shardsmith.sources.faults import Faults, RecordError
from shardsmith.sources.listing.classes import class_of
from shardsmith.sources.streams import File


class MediaReader(NamedTuple):
    column: str
    noun: str

    def schema(self, file: File, reading: Reading) -> pa.Schema:
        return tables.selected_schema(self._batch([], reading).schema, file.name, reading)

    def read(
        self, files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None
    ) -> Iterator[pa.RecordBatch]:
        filled = []
        for file in files:
            if file.size >= 1 << 31:
                raise InputError(file.name, f"is {self.noun} of 2 GiB or more", "Leave it out of `input`")
            if file.size:
                filled.append(file)
            else:
                faults = Faults(file.name, reading, tally, "row", int, file.place)
                faults.reject(1, RecordError(f"the {self.column} is empty", "Remove it"))
        tally.read += len(filled)
        origins.note(tally, np.array([file.place + 1 for file in filled], np.int64))
        tally.lines += len(files)
        yield tables.conformed(self._batch(filled, reading), schema, files[0].name, reading)

    def _batch(self, files: list[File], reading: Reading) -> pa.RecordBatch:
        contents = [b"".join(streams.plain_chunks(file, 0, file.size)) for file in files]
        names = [printable(os.path.basename(file.name)) for file in files]
        fields = [array_of(contents, pa.binary()), array_of(names, pa.string())]
        columns = {self.column: pa.StructArray.from_arrays(fields, ["bytes", "path"])}
        if reading.classes:
            columns["label"] = _labels(files, reading.classes, reading.class_depth)
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _labels(files: list[File], classes: list[str], depth: int) -> pa.Array:
    """A file that lies in no class folder gets null."""
    positions = {name: position for position, name in enumerate(classes)}
    return array_of([positions.get(class_of(file.name, depth)) for file in files], pa.int64())
