"""The blocks of a costly stage, kept in the cache as an Arrow file.

Where a run writes plain npz, the ids go into an npz shard beside that file instead. The data set then takes a hard
link to it, so the ids are written only once.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.core.column_names import IDS, TOKENS
from shardsmith.core.files import move
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.tasks import Written, blocks_file
from shardsmith.storage.receipts import Shard, StoredFile

_IDS = IDS + TOKENS
_SHARD_SUFFIXES = ".npz", ".npy"


def write(blocks: Iterable[pa.RecordBatch], schema: pa.Schema, stem: str, job: JobContext, as_npz: bool) -> Written:
    written = Written([blocks_file(stem)])
    with (
        job.draft(written.files[0]) as draft,
        pa.OSFile(bytes(draft), "wb") as file,
        pa.ipc.new_file(file, schema) as writer,
    ):
        for block in _ids_set_aside(blocks, schema, stem, job, written) if as_npz else blocks:
            writer.write_batch(block)
    return written


def _ids_set_aside(
    blocks: Iterable[pa.RecordBatch], schema: pa.Schema, stem: str, job: JobContext, written: Written
) -> Iterator[pa.RecordBatch]:
    """Yields the blocks with empty lists for their ids, and notes the shard in `written`."""
    from shardsmith.dataset.packer import Packer

    place, type = schema.get_field_index(_IDS), schema.field(_IDS).type
    is_local = job.cache.storage.location == job.output
    with closing(Packer(pa.schema({TOKENS: type}), "npz", {}, job.output, syncs=is_local)) as packer:
        for block in blocks:
            packer.add(pa.RecordBatch.from_arrays([block[place]], schema=packer.schema))
            empty = arrays.of_lists(block[place].values[:0], np.zeros(len(block) + 1, np.int64))
            yield block.set_column(place, schema.field(place), empty)
        for shard in packer.finish():
            files = []
            for draft, suffix in zip(shard.drafts, _SHARD_SUFFIXES, strict=True):
                move(draft.path, job.path(stem + suffix))
                files.append(StoredFile(path=stem + suffix, bytes=draft.bytes, sha256=draft.sha256))
            written.files += (file["path"] for file in files)
            written.npz = Shard(files=files, records=shard.records, tokens=shard.tokens, details={})


def schema_of(cache: Path, written: Written) -> pa.Schema:
    with pa.OSFile(bytes(cache / written.files[0])) as file:
        return pa.ipc.open_file(file).schema


def read(cache: Path, written: Written) -> Iterator[pa.RecordBatch]:
    """The Arrow file is read rather than mapped, or all that has been read would stay in the job's memory."""
    with pa.OSFile(bytes(cache / written.files[0])) as file:
        reader = pa.ipc.open_file(file)
        blocks = map(reader.get_batch, range(reader.num_record_batches))
        yield from _with_ids(blocks, reader.schema, cache, written.npz) if written.npz else blocks


def _with_ids(
    blocks: Iterable[pa.RecordBatch], schema: pa.Schema, cache: Path, shard: Shard
) -> Iterator[pa.RecordBatch]:
    """The shard is mapped, since a task that only links it never looks at most of the ids."""
    from shardsmith.formats import npz

    place, start = schema.get_field_index(_IDS), 0
    paths = [cache / file["path"] for file in shard["files"]]
    reader = npz.Reader(paths, pa.schema({TOKENS: schema.field(place).type}), {})
    for block in blocks:
        ids = reader.documents(start, start + len(block))
        yield block.set_column(place, schema.field(place), ids.to_lists())
        start += len(block)
