"""Makes a record of each HTML file."""

import io
from collections.abc import Iterator

import pyarrow as pa

from shardsmith.sources import streams, tables
from shardsmith.sources.base import PATH, Reading, Tally, printable
from shardsmith.sources.kinds.web import pages
from shardsmith.sources.streams import File


def schema(file: File, reading: Reading) -> pa.Schema:
    pages.require_libraries(file)
    return tables.selected_schema(_fields(reading), file.name, reading)


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    pages.require_libraries(files[0])
    return pages.blocks_of(_pages(files, reading, tally), _fields(reading), files[0].name, reading, tally, schema)


def _fields(reading: Reading) -> pa.Schema:
    return pages.schema_of(["text", PATH] if PATH in (reading.columns or {}).values() else ["text"])


def _pages(files: list[File], reading: Reading, tally: Tally) -> Iterator[pages.Page]:
    count = len(_fields(reading))
    for file in files:
        tally.lines += 1
        content = file.head if file.whole else _start(file)
        if len(content) > pages.LARGEST_PAGE:
            pages.drop_too_large(file.place + 1, tally)
        else:
            path = printable(file.name.removeprefix(reading.root or ""))
            yield pages.Page(file.place + 1, (pages.as_utf8(content, reading.encoding), path)[:count])


def _start(file: File) -> bytes:
    return io.BufferedReader(streams.AsFile(streams.decompressed(file))).read(pages.LARGEST_PAGE + 1)
