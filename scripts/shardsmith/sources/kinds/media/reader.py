"""Makes a record of each file, shaped as images are on the Hugging Face hub."""

import os
from collections.abc import Callable, Iterator, Sequence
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


class _Examined(NamedTuple):
    file: File
    content: bytes
    extras: Sequence[object]


class MediaReader(NamedTuple):
    column: str
    noun: str
    extra_columns: tuple[tuple[str, str], ...]
    examine: Callable[[bytes], Sequence[object]]

    def schema(self, file: File, reading: Reading) -> pa.Schema:
        return tables.selected_schema(self._batch([], reading).schema, file.name, reading)

    def read(
        self, files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None
    ) -> Iterator[pa.RecordBatch]:
        sound = []
        for file in files:
            try:
                sound.append(self._examined(file))
            except RecordError as error:
                Faults(file.name, reading, tally, "row", int, file.place).reject(1, error)
        tally.read += len(sound)
        origins.note(tally, np.array([each.file.place + 1 for each in sound], np.int64))
        tally.lines += len(files)
        yield tables.conformed(self._batch(sound, reading), schema, files[0].name, reading)

    def _examined(self, file: File) -> _Examined:
        if file.size >= 1 << 31:
            raise InputError(file.name, f"is {self.noun} of 2 GiB or more", "Leave it out of `input`")
        if not file.size:
            raise RecordError(f"the {self.column} is empty", "Remove it")
        content = b"".join(streams.plain_chunks(file, 0, file.size))
        return _Examined(file, content, self.examine(content))

    def _batch(self, sound: list[_Examined], reading: Reading) -> pa.RecordBatch:
        files = [each.file for each in sound]
        names = [printable(os.path.basename(file.name)) for file in files]
        fields = [array_of([each.content for each in sound], pa.binary()), array_of(names, pa.string())]
        columns = {self.column: pa.StructArray.from_arrays(fields, ["bytes", "path"])}
        for position, (name, alias) in enumerate(self.extra_columns):
            columns[name] = array_of([each.extras[position] for each in sound], pa.type_for_alias(alias))
        if reading.classes:
            columns["label"] = _labels(files, reading.classes, reading.class_depth)
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _labels(files: list[File], classes: list[str], depth: int) -> pa.Array:
    """A file that lies in no class folder gets null."""
    positions = {name: position for position, name in enumerate(classes)}
    return array_of([positions.get(class_of(file.name, depth)) for file in files], pa.int64())
