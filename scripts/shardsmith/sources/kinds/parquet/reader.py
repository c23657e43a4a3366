"""Reads Parquet a few megabytes at a time, however large a row group is."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from shardsmith.sources import streams, tables
from shardsmith.sources.base import Reading, Remote, Tally
from shardsmith.sources.faults import Faults
from shardsmith.sources.streams import File

_MOST_ROWS = 1 << 14
_FIRST_ROWS = 32
_GROWTH = 8
_WIDTHS = {"INT_8": 1, "UINT_8": 1, "INT_16": 2, "UINT_16": 2, "INT32": 4, "FLOAT": 4, "INT64": 8, "DOUBLE": 8}


def weights(file: File) -> list[int]:
    with _opened(file) as reader:
        widths = [_WIDTHS.get(leaf.converted_type) or _WIDTHS.get(leaf.physical_type, 0) for leaf in reader.schema]
        return [_weight(reader.metadata.row_group(group), widths) for group in range(reader.num_row_groups)]


def schema(file: File, reading: Reading) -> pa.Schema:
    with _opened(file) as reader:
        return tables.selected_schema(reader.schema_arrow, file.name, reading)


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    for file in files:
        with _opened(file) as reader, ExitStack() as stack:
            picks = tables.picks_of(reader.schema_arrow, schema, file.name, reading)
            groups = range(file.span.start, reader.num_row_groups if file.span.stop is None else file.span.stop)
            names, source = sorted({pick.keys[0] for pick in picks if pick.keys}), reader
            if isinstance(file.span.path, Remote):
                source = stack.enter_context(_opened(file, reader.metadata, _column_chunks(reader.metadata, groups)))
            batches = _batches(source, groups, names, tables.block_size(reading))
            faults = Faults(file.name, reading, tally, "row", partial(_rows_before, reader, groups.start), file.place)
            yield from tables.read(batches, picks, schema, faults)


@contextmanager
def _opened(
    file: File, footer: pq.FileMetaData | None = None, runs: Iterable[tuple[int, int]] = ()
) -> Iterator[pq.ParquetFile]:
    path = file.span.path
    with (
        tables.decoding(file.name, "Parquet"),
        streams.opened(path, runs) if isinstance(path, Remote) else pa.OSFile(os.fsencode(path)) as raw,
    ):
        # With pre_buffer, or without a buffer size, a column of a row group is loaded whole.
        yield pq.ParquetFile(
            raw, metadata=footer, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True
        )


def _column_chunks(footer: pq.FileMetaData, groups: range) -> Iterator[tuple[int, int]]:
    for group in map(footer.row_group, groups):
        for chunk in map(group.column, range(group.num_columns)):
            start = min(filter(None, [chunk.dictionary_page_offset, chunk.data_page_offset]), default=0)
            yield start, start + chunk.total_compressed_size


def _weight(group: pq.RowGroupMetaData, widths: list[int]) -> int:
    """The footer's sizes are those after encoding, which shrinks token ids and masks many times over."""
    chunks = map(group.column, range(group.num_columns))
    return sum(
        max(chunk.total_uncompressed_size, chunk.num_values * width)
        for chunk, width in zip(chunks, widths, strict=True)
    )


def _batches(reader: pq.ParquetFile, groups: range, names: list[str], size: int) -> Iterator[pa.RecordBatch]:
    """The footer gives only the mean size of a row and counts a repeated value once, so each batch sizes the next."""
    rows = _FIRST_ROWS
    for group in groups:
        metadata = reader.metadata.row_group(group)
        most = max(1, min(size * metadata.num_rows // max(1, metadata.total_byte_size), _MOST_ROWS))
        rows = min(rows, most)
        for batch in reader.iter_batches(rows, row_groups=[group], columns=names, use_threads=False):
            rows = max(1, min(size * batch.num_rows // max(1, tables.weight_of(batch)), rows * _GROWTH, most))
            reader.reader.set_batch_size(rows)
            yield batch


def _rows_before(reader: pq.ParquetFile, stop: int) -> int:
    return sum(reader.metadata.row_group(group).num_rows for group in range(stop))
