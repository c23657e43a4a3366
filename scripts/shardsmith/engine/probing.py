"""Looks at the start of a source, so that a wrong field, expression or format is an error before any job."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from shardsmith import sources
from shardsmith.core import blocks, features, schemas
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.wording import counted
from shardsmith.engine import part_reader
from shardsmith.engine.cache import Cache
from shardsmith.engine.context import Context
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.part_reader import numbered
from shardsmith.engine.part_reader import with_origin as with_origin
from shardsmith.engine.stage import Stage
from shardsmith.sources import widening
from shardsmith.sources.base import Reading, Tally
from shardsmith.sources.listing.discover import Found
from shardsmith.sources.names import kind_by_name

DOCUMENTS = with_origin(part_reader.DOCUMENTS)
SAMPLE = 100
"""The most records in a sample, and the most that a stage is given at a time to make one."""
_SEARCHES = 1000, 100_000
"""How many records are read to find some that the stages keep: first a few, and if none is kept, more."""


class FirstRecords(Stage):
    """Ends the search for a sample once as many records have come this far as the first search reads."""

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        count = 0
        for block in given:
            yield block
            if (count := count + len(block)) >= _SEARCHES[0]:
                return


class Probe:
    """What the first file with records shows of a source. `sets` are all its splits."""

    def __init__(self, files: FileSet, sets: Sequence[FileSet], cache: Cache) -> None:
        self._cache = cache
        self._files, self._all_files = files, [file for file_set in sets for file in file_set.files if file.size]
        self.file = next((file.path for file in files.files if file.size), None)
        """The one that was looked at."""

    def schema(self, reading: Reading) -> pa.Schema:
        if reading.classes is not None:
            _refuse_strays(self._all_files)
        for file in self._files.files:
            if file.size and (schema := sources.schema(file.path, reading)).names:
                self.file = file.path
                others = [other for other in self._all_files if other is not file and not self._files.limit]
                return widening.widened(features.noting(schema, {}), file, others, reading)
        raise ShardsmithError(f"The source {self._files.source} has no records: its files are empty. Check `input`.")

    @cached_property
    def fields(self) -> pa.Schema:
        """All fields that the records have, the implicit ones last."""
        implicit = [pa.field(name, pa.large_string()) for name in self.implicit_fields]
        return pa.schema([*self.stored_fields, *implicit], self.stored_fields.metadata)

    @cached_property
    def stored_fields(self) -> pa.Schema:
        """The fields that the files and their folders hold."""
        if self._files.data_set:
            return schemas.from_json(self._files.data_set.manifest["schema"])
        return self.schema(self._files.reading)

    @cached_property
    def implicit_fields(self) -> list[str]:
        """The fields that are written only if the config names them, such as a text file's `path`."""
        stored = self.stored_fields.names
        if self._files.data_set or not self.file:
            return []
        return [name for name in sources.implicit_fields(self.file, self._files.reading) if name not in stored]

    def sample(self, reading: Reading, schema: pa.Schema, stages: Sequence[Stage]) -> pa.RecordBatch:
        """Return some of the first records that pass the stages. Bad records are left for the jobs to report."""
        whole, limit = with_origin(schema), self._files.limit
        for search in _SEARCHES if stages else [SAMPLE]:
            for block in self._start(reading, schema, min(search, limit or search), search // 10):
                if len(kept := self._first_kept(numbered(block, 0, whole), stages)):
                    return kept
        return pa.RecordBatch.from_pylist([], output_schema(stages, whole))

    def _first_kept(self, block: pa.RecordBatch, stages: Sequence[Stage]) -> pa.RecordBatch:
        context = replace(_context(self._files.files[0].path), planning=self._cache)
        stream: Iterable[pa.RecordBatch] = (block[start : start + SAMPLE] for start in range(0, len(block), SAMPLE))
        for stage in stages:
            stream = stage.apply(stream, context)
        kept: list[pa.RecordBatch] = []
        for passed in filter(len, stream):
            kept.append(passed)
            if 2 * sum(map(len, kept)) > SAMPLE:
                break
        return blocks.joined(kept)[:SAMPLE] if kept else block[:0]

    def _start(self, reading: Reading, schema: pa.Schema, records: int, most_files: int) -> Iterable[pa.RecordBatch]:
        if self._files.data_set:
            from shardsmith.engine import shard_reader

            return shard_reader.first_records(self._files.shards[0][0], records)
        spans = [file.span for file in self._files.files[:most_files]]
        return sources.read(spans, replace(reading, on_error="skip"), Tally(limit=records), schema)


def _refuse_strays(files: list[Found]) -> None:
    """Media, such as images, share a source only with other binary files. Whichever side has fewer files is blamed."""
    kinds = [kind_by_name(file.name) for file in files]
    media = [file for file, kind in zip(files, kinds, strict=True) if kind and kind.is_media]
    others = [file for file, kind in zip(files, kinds, strict=True) if not (kind and kind.is_binary)]
    if media and others:
        noun = next(kind.noun for kind in kinds if isinstance(kind, sources.MediaKind))
        bulk, strays = (media, others) if len(media) >= len(others) else (others, media)
        problem = f"is not {noun}" if bulk is media else f"is {noun}"
        problem += f", unlike the source's {counted(len(bulk), 'other file')}"
        suffix = os.path.splitext(bulk[0].name)[1]
        raise InputError(strays[0].path, problem, f"Leave it out of `input`, with a glob that ends in /**/*{suffix}")


def _context(file: str = "") -> Context:
    return Context(Path(), Path(), "", say=lambda text: None, locate=lambda origin: (file, None))


def output_schema(stages: Iterable[Stage], schema: pa.Schema) -> pa.Schema:
    for stage in stages:
        schema = stage.schema(schema, _context())
    return schema
