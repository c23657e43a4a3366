"""Image files, a record each, shaped as on the Hugging Face hub. The bytes are not decoded."""

import os
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from shardsmith.core.errors import InputError
from shardsmith.sources import origins, streams, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import Reading, Tally
from shardsmith.sources.faults import Faults, RecordError
from shardsmith.sources.listing.classes import class_of
from shardsmith.sources.streams import File


def schema(file: File, reading: Reading) -> pa.Schema:
    return tables.selected_schema(_batch([], reading).schema, file.name, reading)


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    images = []
    for file in files:
        if file.size >= 1 << 31:
            raise InputError(file.name, "is an image of 2 GiB or more", "Leave it out of `input`")
        if file.size:
            images.append(file)
        else:
            Faults(file.name, reading, tally, "row", int, file.place).reject(
                1, RecordError("the image is empty", "Remove it")
            )
    tally.read += len(images)
    origins.note(tally, np.array([file.place + 1 for file in images], np.int64))
    tally.lines += len(files)
    yield tables.conformed(_batch(images, reading), schema, files[0].name, reading)


def _batch(files: list[File], reading: Reading) -> pa.RecordBatch:
    contents = [b"".join(streams.plain_chunks(file, 0, file.size)) for file in files]
    names = [os.fsencode(os.path.basename(file.name)).decode(errors="backslashreplace").encode() for file in files]
    fields = [array_of(contents, pa.binary()), array_of(names, pa.string())]
    image = pa.StructArray.from_arrays(fields, ["bytes", "path"])
    if not reading.classes:
        return pa.RecordBatch.from_arrays([image], ["image"])
    return pa.RecordBatch.from_arrays([image, _labels(files, reading.classes, reading.class_depth)], ["image", "label"])


def _labels(files: list[File], classes: list[str], depth: int) -> pa.Array:
    """Null for an image that lies in no class folder."""
    positions = {name: position for position, name in enumerate(classes)}
    return array_of([positions.get(class_of(file.name, depth)) for file in files], pa.int64())
