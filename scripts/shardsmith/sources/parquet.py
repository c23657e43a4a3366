"""Parquet, cut by row groups and streamed a few megabytes at a time, however large a group is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from shardsmith.sources import tables
from shardsmith.sources.base import Reading, Tally
from shardsmith.sources.faults import Faults
from shardsmith.sources.streams import File

_MOST_ROWS = 1 << 16
_TRUSTED_ROWS = 1024
_PROBE_ROWS = 32


def weigh(file: File) -> int:
    return sum(weights(file))


def weights(file: File) -> list[int]:
    with _opened(file) as reader:
        metadata = reader.metadata
        return [metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)]


def schema(file: File, reading: Reading) -> pa.Schema:
    with _opened(file) as reader:
        return tables.selected_schema(reader.schema_arrow, file.name, reading)


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    for file in files:
        with _opened(file) as reader:
            picks = tables.picks_of(reader.schema_arrow, schema, file.name, reading)
            groups = range(file.span.start, reader.num_row_groups if file.span.stop is None else file.span.stop)
            batches = _batches(reader, groups, sorted({pick.keys[0] for pick in picks}), tables.block_size(reading))
            faults = Faults(file.name, reading, tally, "row", partial(_rows_before, reader, groups.start))
            yield from tables.read(batches, picks, schema, faults)


@contextmanager
def _opened(file: File) -> Iterator[pq.ParquetFile]:
    with tables.decoding(file.name, "Parquet"), pa.OSFile(os.fsencode(file.span.path)) as raw:
        # With pre_buffer, or without a buffer size, a column of a row group is loaded whole.
        yield pq.ParquetFile(raw, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True)


def _batches(reader: pq.ParquetFile, groups: range, names: list[str], size: int) -> Iterator[pa.RecordBatch]:
    probed = 0.0
    for group in groups:
        metadata = reader.metadata.row_group(group)
        if not metadata.num_rows:
            continue
        batches_of = partial(reader.iter_batches, row_groups=[group], columns=names, use_threads=False)
        row_size = max(1, metadata.total_byte_size / metadata.num_rows)
        if not probed and min(size / row_size, metadata.num_rows) > _TRUSTED_ROWS:
            # The footer counts a repeated value once, so rows that look small may be large.
            probe = next(batches_of(_PROBE_ROWS))
            probed = probe.nbytes / probe.num_rows
        yield from batches_of(max(1, min(int(size / max(row_size, probed)), _MOST_ROWS)))


def _rows_before(reader: pq.ParquetFile, stop: int) -> int:
    return sum(reader.metadata.row_group(group).num_rows for group in range(stop))
