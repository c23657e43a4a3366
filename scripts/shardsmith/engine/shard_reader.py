"""Reads some records of a data set's shard as blocks with origins, and accounts for them."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks, once, serial
from shardsmith.core.errors import InputError
from shardsmith.core.files import sha256_of
from shardsmith.dataset import index, manifest
from shardsmith.dataset.reader import Dataset
from shardsmith.dataset.reading.arrow_blocks import read_blocks
from shardsmith.engine.context import Context
from shardsmith.engine.metrics import PartInfo
from shardsmith.engine.part_reader import numbered, with_origin
from shardsmith.engine.specs import ShardRange
from shardsmith.sources.origins import Origins
from shardsmith.storage.base import Damaged


def _key(part: ShardRange) -> str:
    return f"data set {part.location} {part.split} {part.format}"


def opened(part: ShardRange, context: Context) -> Dataset:
    if _key(part) not in context.shared:
        context.shared[_key(part)] = Dataset(part.location, part.split, part.format)
    data: Dataset = context.shared[_key(part)]
    return data


def schema_of(part: ShardRange, columns: Sequence[str] | None, context: Context) -> pa.Schema:
    """Return the schema of these columns, or of all."""
    schema = opened(part, context).schema
    return schema if columns is None else blocks.subschema(schema, columns)


def read(part: ShardRange, columns: Sequence[str] | None, context: Context) -> Iterator[pa.RecordBatch]:
    data, name = opened(part, context), f"{part.location} ({part.split})"
    places = {(row["sha256"], row["first_record"]): number for number, row in enumerate(data.shards.rows)}
    if (shard := places.get((part.sha256, part.first_record))) is None:
        raise InputError(part.location, "was written again during the run", "Run again")
    _require_sound(data, shard, context)
    first, zero, count = part.first_record + part.start, np.zeros(1, np.int64), 0
    context.metrics.part = info = PartInfo(serial.fingerprint(part), continues=False)
    context.locate = lambda origin: (name, f"record {first + origin}")
    schema = schema_of(part, columns, context)
    for start, stop in data.shards.stretches(shard):
        start, stop = max(start, part.start), min(stop, part.stop)
        for block in read_blocks(data.shards, shard, start, stop, schema) if start < stop else ():
            yield numbered(block, count, with_origin(schema))
            count += len(block)
    context.shared.pop(_key(part), None)  # Otherwise the pages of every shard would stay in the job's memory.
    context.metrics.counts.read += count
    info.origins_file = context.save("lines", Origins([name], ["record"], count, zero, zero, zero + first).to_bytes())


def first_records(part: ShardRange, count: int) -> Iterator[pa.RecordBatch]:
    """Yield the first records of the part's split, for the planner to try a transform on."""
    data = Dataset(part.location, part.split, part.format)
    for shard in range(len(data.shards.rows)):
        for start, stop in data.shards.stretches(shard):
            for block in read_blocks(data.shards, shard, start, min(stop, start + count), data.schema):
                yield block
                count -= len(block)
            if count <= 0:
                return


def _require_sound(data: Dataset, shard: int, context: Context) -> None:
    """Its bytes are about to get new checksums. Of the parts that share a shard, only the first reads it for this."""
    storage = data.shards.storage
    files = index.files_of(data.shards.rows[shard])
    if not data.shards.are_downloaded:  # The run may take its tokenizer from there, too.
        tokenizer = manifest.tokenizer_files(data.manifest)
        files += (
            entry
            for entry in data.manifest.get("files", [])
            if entry["path"] in tokenizer and storage.stamp(entry["path"])
        )
    for file in files:
        with storage.on_disk(file) as path:
            if not once.passes(context.output, f"{path} {file['sha256']}", partial(_matches, path, file["sha256"])):
                if data.shards.are_downloaded:
                    path.unlink(missing_ok=True)
                    raise InputError(str(path), "was a damaged download, and is now removed", "Run again")
                raise Damaged(storage.name(file["path"]), "does not match its checksum")


def _matches(path: Path, sha256: str) -> bool:
    return sha256_of(path) == sha256
