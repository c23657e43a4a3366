"""Turns files into blocks, by the kind of each file. Cheap to import.

Each kind is a class in `kinds/` or in a plugin. Wherever a path is taken, a `Remote` will do.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from os.path import dirname
from pathlib import Path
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
    is_one_piece,
)
from shardsmith.sources.faults import RecordError
from shardsmith.sources.kind import Kind, Ranges
from shardsmith.sources.kinds import archives
from shardsmith.sources.kinds.detect import kind_of
from shardsmith.sources.kinds.media import MediaKind
from shardsmith.sources.kinds.records import RecordKind
from shardsmith.sources.ranges import byte_ranges
from shardsmith.sources.registry import register

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = [
    "Kind",
    "MediaKind",
    "Reading",
    "RecordError",
    "RecordKind",
    "Span",
    "Tally",
    "byte_ranges",
    "cut",
    "guess",
    "implicit_fields",
    "kind_with_first_step",
    "measure",
    "plain_text",
    "read",
    "register",
    "schema",
    "unpack",
    "weigh",
]

_SMALL_ARCHIVE = 64 << 10
_FILE_COST = 1024
"""What a file counts for in a bundle besides its content, so that a bundle of empty files ends too."""


def guess(path: str, size: int, reading: Reading) -> tuple[int, bool]:
    """Return a file's weight by its name and size, and whether a look at its content is called for."""
    named = names.expected_kind(path, reading)
    if named and named.is_media:
        return size, False
    if names.is_compressed(path) or (named and named.compresses_itself == "usually"):
        return size * streams.USUAL_RATIO, size >= min(_SMALL_ARCHIVE, reading.shard_size // 64)
    if named and (named.is_archive or (isinstance(path, Remote) and named.compresses_itself == "never")):
        return size, False
    return size, size >= min(1 << 20, reading.shard_size // 64)


def weigh(path: str, size: int, reading: Reading) -> int:
    """The bytes that a file holds once decompressed, or a fair estimate."""
    weight, in_doubt = guess(path, size, reading)
    if not in_doubt or (isinstance(path, Remote) and is_one_piece(path.version)):
        return weight
    if names.is_compressed(path) and size >= _SMALL_ARCHIVE and (declared := streams.unpacked_size(path, size)):
        return declared
    file = streams.peek(Span(path), reading)
    if file.compression:
        return len(file.head) if file.whole else streams.unpacked_size(path, size) or size * streams.USUAL_RATIO
    return kind_of(file, reading).weigh(file)


def cut(path: str, reading: Reading) -> Ranges | None:
    """Return ranges of about equal weight, to be read as spans, or None if the file has to be unpacked first."""
    if names.is_archive(path) or (isinstance(path, Remote) and names.is_stream(path, reading)):
        return None
    kind, file = _peek(path, reading)
    is_in_stream = isinstance(path, Remote) and is_deflated(path.version)
    return None if is_in_stream and not kind.is_media else kind.cut(file, reading)


def kind_with_first_step(paths: Sequence[str], reading: Reading) -> Kind | None:
    """Return the kind of these files if it has a `first_step`. At most one file is looked at."""
    path = next((path for path in paths if (named := names.kind_by_name(path)) and named.first_step), paths[0])
    named = names.kind_by_name(path)
    if named and not (named.first_step or (named.is_plain_text and not isinstance(path, Remote))):
        return None
    try:
        kind, _ = _peek(path, reading)
    except InputError:  # Whatever reads the file next reports it.
        return named if named and named.first_step else None
    return kind if kind.first_step else None


def unpack(path: str, target: Path, reading: Reading) -> Ranges | None:
    """Write a copy that can be cut: by bytes, or a table or tar into the ranges that are returned.

    What cannot be decoded stays invalid, for `read` to report.
    """
    kind, file = _peek(path, reading)
    return kind.unpack(file, target, reading)


def measure(path: str, reading: Reading) -> int | Ranges:
    """Return the size of a file's `plain_text`, or the ranges of a tar, without writing a copy."""
    kind, file = _peek(path, reading)
    return kind.measure(file, reading)


def plain_text(path: str, reading: Reading) -> Iterator[bytes]:
    """Yield the content of a file that is no table, in a form that can be cut by bytes."""
    kind, file = _peek(path, reading)
    return kind.plain_text(file, reading)


def _peek(path: str, reading: Reading) -> tuple[Kind, streams.File]:
    file = streams.peek(Span(path), reading)
    return kind_of(file, reading), file


def schema(path: str, reading: Reading) -> pa.Schema:
    """The schema of a file's records, after `columns`."""
    for kind, file in _files([Span(path)], reading, Tally()):
        if file.size or file.name == path:
            of_file = partial(kind.reader.schema, file)
            return partitions.schema(file.name, reading, of_file) if reading.partitions else of_file(reading)
    raise InputError(path, "has no record to take the columns from", "Leave it out of `input`")


def implicit_fields(path: str, reading: Reading) -> Sequence[str]:
    """Return the fields that a file's records have besides its `schema`, if `columns` asks for them."""
    kinds = (kind for kind, file in _files([Span(path)], reading, Tally()) if file.size)
    return next((kind.implicit_fields for kind in kinds), ())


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
    kind: Kind, files: list[streams.File], reading: Reading, tally: Tally, schema: pa.Schema | None
) -> Iterator[pa.RecordBatch]:
    def of_files(reading: Reading, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
        yield from kind.reader.read(files, reading, tally, schema)

    if reading.partitions and schema is not None:
        return partitions.read(files[0].name, reading, schema, of_files)
    return of_files(reading, schema)


def _doubling(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """One file, then two, then four. Files are fetched ahead only within a batch, so few are fetched in vain."""
    rest, count = iter(spans), 1
    while batch := list(islice(rest, count)):
        yield batch
        count *= 2


def _ahead(spans: list[Span]) -> Iterable[Span]:
    if not all(
        isinstance(span.path, Remote) and not is_member(span.path.version) and span.stop is None for span in spans
    ):
        return spans
    from shardsmith.sources.streams.fetching import ahead

    return ahead(spans)


def _files(spans: Iterable[Span], reading: Reading, tally: Tally) -> Iterator[tuple[Kind, streams.File]]:
    """Each file with its kind. An archive that the planner has left closed gives its members."""
    for span in spans:
        file = streams.peek(span, reading, len(tally.files) * FILE_STEP)
        if archives.is_folder(kind := kind_of(file, reading)):
            from shardsmith.sources.listing.archives import members

            yield from _files(map(Span, members.within(span.origin or file.span.path, reading)), reading, tally)
            continue
        tally.files.append(file.name)
        tally.units.append(kind.unit)
        yield kind, file


def _bundles(spans: list[Span], reading: Reading, tally: Tally) -> Iterator[tuple[Kind, list[streams.File]]]:
    """Runs of small files of one kind, which a reader may parse in one go. Any other file stands alone."""
    bundle: list[streams.File] = []
    bundle_kind: Kind | None = None
    size = 0
    for kind, file in _files(_ahead(spans), reading, tally):
        is_alike = kind is bundle_kind and not (reading.partitions and dirname(file.name) != dirname(bundle[0].name))
        if bundle_kind and not (is_alike and file.whole and bundle[0].whole and size < TEXT_BLOCK):
            yield bundle_kind, bundle
            bundle, size = [], 0
        bundle.append(file)
        bundle_kind, size = kind, size + len(file.head) + _FILE_COST
    if bundle_kind:
        yield bundle_kind, bundle
