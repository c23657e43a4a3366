"""Turns files into blocks. A kind of input is a module named in `KINDS`, imported when first needed.

Each has `schema(file, reading)` and `read(files, reading, tally, schema)`. A kind in `TABLES` also has
`weights(file)`, the size of each unit that it can be cut into. A kind in `CONVERTED` has `converted(file, reading)`,
its text in a form that can be cut by bytes. A WebDataset has `ranges(file, reading)`. The others are cut by
bytes as they are, or not at all. Any other tar or zip is read as its members.

Wherever a path is taken, a `Remote` will do.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from itertools import islice
from os.path import dirname
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from shardsmith.core.errors import InputError
from shardsmith.sources import names, partitions, streams
from shardsmith.sources.base import (
    FILE_STEP,
    RECORD_BLOCK,
    TEXT_BLOCK,
    Reading,
    Remote,
    Span,
    Tally,
    is_deflated,
    is_member,
    stamped,
)
from shardsmith.sources.kinds.detect import kind_of
from shardsmith.sources.ranges import byte_ranges, unit_ranges

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = [
    "Reading",
    "Span",
    "Tally",
    "byte_ranges",
    "cut",
    "guess",
    "measure",
    "plain_text",
    "read",
    "schema",
    "unpack",
    "weigh",
]

KINDS = {
    "text": "shardsmith.sources.kinds.text.reader",
    "jsonl": "shardsmith.sources.kinds.json.jsonl",
    "json_array": "shardsmith.sources.kinds.json.json_array",
    "csv": "shardsmith.sources.kinds.csv.reader",
    "parquet": "shardsmith.sources.kinds.parquet",
    "arrow": "shardsmith.sources.kinds.arrow",
    "image": "shardsmith.sources.kinds.images",
    "wet": "shardsmith.sources.kinds.wet",
    "wiki": "shardsmith.sources.kinds.wiki",
    "webdataset": "shardsmith.sources.kinds.webdataset",
}
TABLES = {"parquet", "arrow"}
CONVERTED = {"json_array", "csv", "wet", "wiki"}
ARCHIVES = {"archive", "webdataset"}
_UNITS = {"parquet": "row", "arrow": "row", "image": ""} | dict.fromkeys(
    ["json_array", "wet", "wiki", "webdataset"], "record"
)
_SMALL_ARCHIVE = 64 << 10
_FILE_COST = 1024
"""What a file counts for in a bundle besides its content, so that a bundle of empty files ends too."""


def guess(path: str, size: int, reading: Reading) -> tuple[int, bool]:
    """A file's weight by its name and size, and whether a look at its content is called for."""
    named = names.kind_by_name(path)
    if named != "image" and (names.is_compressed(path) or named == "parquet"):
        return size * streams.USUAL_RATIO, size >= min(_SMALL_ARCHIVE, reading.shard_size // 64)
    if named in ("image", "tar", "zip") or (isinstance(path, Remote) and named not in (None, "arrow")):
        return size, False
    return size, size >= min(1 << 20, reading.shard_size // 64)


def weigh(path: str, size: int, reading: Reading) -> int:
    """The bytes that a file holds once decompressed, or a fair estimate."""
    weight, in_doubt = guess(path, size, reading)
    if not in_doubt:
        return weight
    if names.is_compressed(path) and size >= _SMALL_ARCHIVE and (declared := streams.unpacked_size(path, size)):
        return declared
    file = streams.peek(Span(path), reading)
    if file.compression:
        return len(file.head) if file.whole else streams.unpacked_size(path, size) or size * streams.USUAL_RATIO
    kind = kind_of(file, reading)
    return int(_module(kind).weigh(file)) if kind in TABLES else size


def cut(path: str, reading: Reading) -> list[tuple[int, int]] | None:
    """Ranges of about equal weight, to be read as spans. None if the file has to be unpacked first."""
    if names.is_archive(path) or (isinstance(path, Remote) and names.is_compressed(path)):
        return None
    file = streams.peek(Span(path), reading)
    kind = kind_of(file, reading)
    if kind == "image":
        return [(0, file.size)]
    if kind in ARCHIVES or (isinstance(path, Remote) and is_deflated(path.version)):
        return None
    if kind in TABLES:
        weights = _module(kind).weights(file)
        return None if weights is None else unit_ranges(weights, reading.shard_size)
    return byte_ranges(file.size, reading.shard_size) if kind not in CONVERTED and streams.is_seekable(file) else None


def unpack(path: str, target: Path, reading: Reading) -> list[tuple[int, int]] | None:
    """Write a copy that can be cut: by bytes, or a table or tar into the ranges that are returned.

    What cannot be decoded stays invalid, for `read` to report.
    """
    file = streams.peek(Span(path), reading)
    kind = kind_of(file, reading)
    if kind in TABLES:
        streams.write(streams.plain_chunks(file, 0, file.size), target)
        copy = streams.peek(Span(str(target), origin=path), reading)
        return unit_ranges(_module(kind).weights(copy), reading.shard_size)
    if kind in ARCHIVES:
        from shardsmith.sources.streams import contents

        streams.write(contents.plain_chunks(stamped(path)), target)
        return _tar_ranges(streams.peek(Span(str(target), origin=path), reading), kind, reading)
    streams.write(plain_text(path, reading), target)
    return None


def measure(path: str, reading: Reading) -> int | list[tuple[int, int]]:
    """Without writing a copy: the size of a file's `plain_text`, or the ranges of a tar."""
    file = streams.peek(Span(path), reading)
    kind = kind_of(file, reading)
    return _tar_ranges(file, kind, reading) if kind in ARCHIVES else sum(map(len, plain_text(path, reading)))


def _tar_ranges(file: streams.File, kind: str, reading: Reading) -> list[tuple[int, int]]:
    return list(_module(kind).ranges(file, reading)) if kind == "webdataset" else [(0, file.size)]


def plain_text(path: str, reading: Reading) -> Iterator[bytes]:
    """The content of a file that is no table, in a form that can be cut by bytes."""
    file = streams.peek(Span(path), reading)
    kind = kind_of(file, reading)
    return _module(kind).converted(file, reading) if kind in CONVERTED else streams.chunks(file)


def schema(path: str, reading: Reading) -> pa.Schema:
    """The schema of a file's records, after `columns`."""
    for kind, file in _files([Span(path)], reading, Tally()):
        if file.size or file.name == path:
            of_file = partial(_module(kind).schema, file)
            return partitions.schema(file.name, reading, of_file) if reading.partitions else of_file(reading)
    raise InputError(path, "has no record to take the columns from", "Leave it out of `input`")


def read(
    spans: Iterable[Span], reading: Reading, tally: Tally, schema: pa.Schema | None = None
) -> Iterator[pa.RecordBatch]:
    """Blocks of documents (`text`, `first`, `last`) or, where `reading.text` is None, of records of `schema`."""
    from shardsmith.sources.blocks import coalesce

    if (reading.text is None) == (schema is None):
        raise ValueError("give either `reading.text` or `schema`")
    batches = [list(spans)] if tally.limit is None else _doubling(spans)
    bundles = (bundle for batch in batches for bundle in _bundles(batch, reading, tally))
    blocks: Iterator[pa.RecordBatch]
    blocks = (block for kind, files in bundles for block in _blocks(kind, files, reading, tally, schema))
    if tally.limit is not None:
        from shardsmith.sources.limit import first_records

        blocks = first_records(blocks, tally, has_pieces=schema is None)
    return coalesce(blocks, TEXT_BLOCK if schema is None else RECORD_BLOCK)


def _blocks(
    kind: str, files: list[streams.File], reading: Reading, tally: Tally, schema: pa.Schema | None
) -> Iterator[pa.RecordBatch]:
    def of_files(reading: Reading, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
        yield from _module(kind).read(files, reading, tally, schema)

    if reading.partitions and schema is not None:
        return partitions.read(files[0].name, reading, schema, of_files)
    return of_files(reading, schema)


def _doubling(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """One file, then two, then four. Files are fetched ahead only within a batch, so few are fetched in vain."""
    rest, count = iter(spans), 1
    while batch := list(islice(rest, count)):
        yield batch
        count *= 2


def _module(kind: str) -> ModuleType:
    return import_module(KINDS[kind])


def _ahead(spans: list[Span]) -> Iterable[Span]:
    if not all(
        isinstance(span.path, Remote) and not is_member(span.path.version) and span.stop is None for span in spans
    ):
        return spans
    from shardsmith.sources.streams.fetching import ahead

    return ahead(spans)


def _files(spans: Iterable[Span], reading: Reading, tally: Tally) -> Iterator[tuple[str, streams.File]]:
    """Each file with its kind. An archive that the planner has left closed gives its members."""
    for span in spans:
        file = streams.peek(span, reading, len(tally.files) * FILE_STEP)
        if (kind := kind_of(file, reading)) == "archive":
            from shardsmith.sources.listing.archives import members

            yield from _files(map(Span, members.within(span.origin or span.path, reading)), reading, tally)
            continue
        tally.files.append(file.name)
        tally.units.append(_UNITS.get(kind, "line"))
        yield kind, file


def _bundles(spans: list[Span], reading: Reading, tally: Tally) -> Iterator[tuple[str, list[streams.File]]]:
    """Runs of small files of one kind, which a reader may parse in one go. Any other file stands alone."""
    bundle: list[streams.File] = []
    bundle_kind, size = "", 0
    for kind, file in _files(_ahead(spans), reading, tally):
        is_alike = kind == bundle_kind and not (reading.partitions and dirname(file.name) != dirname(bundle[0].name))
        if bundle and not (is_alike and file.whole and bundle[0].whole and size < TEXT_BLOCK):
            yield bundle_kind, bundle
            bundle, size = [], 0
        bundle.append(file)
        bundle_kind, size = kind, size + len(file.head) + _FILE_COST
    if bundle:
        yield bundle_kind, bundle
