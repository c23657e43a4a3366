"""Makes a record of each file, shaped as images are on the Hugging Face hub."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, schemas
from shardsmith.core.errors import InputError
from shardsmith.sources import origins, streams, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import FILE_STEP, NO_ROW, Reading, Tally, Unjoined, printable
from shardsmith.sources.faults import Faults, RecordError
from shardsmith.sources.kinds.media.sidecars import Sidecars
from shardsmith.sources.listing.classes import class_of
from shardsmith.sources.streams import File


class _Examined(NamedTuple):
    file: File
    content: bytes
    extras: Sequence[object]
    sidecars: dict[str, Any]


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
        sound, shares = [], [file.span.joined for file in files if file.span.joined]
        sidecars = Sidecars((stamp for share in shares for stamp in share.sidecars), _joined_schema(reading), reading)
        for file in files:
            try:
                sound.append(self._examined(file, sidecars))
            except RecordError as error:
                Faults(file.name, reading, tally, "", int, file.place).reject(1, error)
        _reject((bad for share in shares for bad in share.unjoined), reading, tally)
        tally.read += len(sound)
        origins.note(tally, np.array([each.file.place + 1 for each in sound], np.int64))
        tally.lines += len(files)
        yield tables.conformed(self._batch(sound, reading), schema, files[0].name, reading)

    def _examined(self, file: File, sidecars: Sidecars) -> _Examined:
        if file.size >= 1 << 31:
            raise InputError(file.name, f"is {self.noun} of 2 GiB or more", "Leave it out of `input`")
        if not file.size:
            raise RecordError(f"the {self.column} is empty", "Remove it")
        if (joined := file.span.joined) and joined.lacks_row:
            raise RecordError(*NO_ROW)
        content = b"".join(streams.plain_chunks(file, 0, file.size))
        return _Examined(file, content, self.examine(content), sidecars.values(joined.sidecars) if joined else {})

    def _batch(self, sound: list[_Examined], reading: Reading) -> pa.RecordBatch:
        files = [each.file for each in sound]
        names = [printable(os.path.basename(file.name)) for file in files]
        fields = [array_of([each.content for each in sound], pa.binary()), array_of(names, pa.string())]
        columns = {self.column: pa.StructArray.from_arrays(fields, ["bytes", "path"])}
        for position, (name, alias) in enumerate(self.extra_columns):
            columns[name] = array_of([each.extras[position] for each in sound], pa.type_for_alias(alias))
        if reading.classes:
            columns["label"] = _labels(files, reading.classes, reading.class_depth)
        columns |= _joined_columns(sound, reading)
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _joined_schema(reading: Reading) -> pa.Schema:
    return schemas.decode(reading.joined) if reading.joined else pa.schema([])


def _joined_columns(sound: list[_Examined], reading: Reading) -> dict[str, pa.Array]:
    shares = [each.file.span.joined for each in sound if each.file.span.joined]
    of_rows = {}
    if shares and (rows := shares[0].join.rows) is not None:
        taken = rows.take(arrays.of_numbers(np.array([share.row for share in shares], np.int64)))
        of_rows = dict(zip(taken.schema.names, taken.columns, strict=True))
    return {
        field.name: of_rows[field.name]
        if field.name in of_rows
        else array_of([each.sidecars.get(field.name) for each in sound], field.type)
        for field in _joined_schema(reading)
    }


def _reject(unjoined: Iterable[Unjoined], reading: Reading, tally: Tally) -> None:
    """Their files join the part's, so that each bad record has a place."""
    for (file, unit), own in groupby(unjoined, lambda bad: (bad.file, bad.unit)):
        faults = Faults(file, reading, tally, unit, int, len(tally.files) * FILE_STEP)
        tally.files.append(file)
        tally.units.append(unit)
        for bad in own:
            faults.reject(bad.number, RecordError(bad.problem, bad.cure))


def _labels(files: list[File], classes: list[str], depth: int) -> pa.Array:
    """A file that lies in no class folder gets null."""
    positions = {name: position for position, name in enumerate(classes)}
    return array_of([positions.get(class_of(file.name, depth)) for file in files], pa.int64())
