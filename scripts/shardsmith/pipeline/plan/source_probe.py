"""What the first records of a source show of its fields, and what the stages make of them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from shardsmith import sources
from shardsmith.core import blocks, schemas
from shardsmith.core.column_names import AS_JSON
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.types import json_columns, noting_json
from shardsmith.core.wording import counted
from shardsmith.pipeline.part_reader import numbered, with_origin
from shardsmith.pipeline.plan import tokenized
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.pipeline.plan.preparation import Preparation
from shardsmith.sources import widening
from shardsmith.sources.base import Reading, Span, Tally
from shardsmith.sources.discover import Found
from shardsmith.sources.names import kind_by_name
from shardsmith.stages import fields
from shardsmith.stages.base import Stage
from shardsmith.stages.context import Context
from shardsmith.stages.fields import FieldError

SAMPLE = 100
"""The most records that a transform is given here."""
_SEARCHES = 1000, 100_000
"""How many records are read to find some that `where` keeps: first a few, and if none is kept, more."""


class SourceProbe:
    """What the first file with records shows of a source. `all_files` are those of all its splits."""

    def __init__(self, files: FileSet, all_files: Sequence[Found] = ()) -> None:
        self._all_files = [file for file in all_files or files.files if file.size]
        self.files, self._reading = files, replace(files.reading, text=None, columns=None)
        self._name = next((file.path for file in files.files if file.size), None)
        self.has_records = self._name is not None

    def schema(self, reading: Reading) -> pa.Schema:
        if reading.classes is not None:
            _refuse_strays(self._all_files)
        for file in self.files.files:
            if file.size and (schema := sources.schema(file.path, reading)).names:
                self._name = file.path
                others = [own for own in self._all_files if own is not file and not self.files.limit]
                return widening.widened(schema, file, others, reading)
        raise ShardsmithError(f"The source {self.files.source} has no records: its files are empty. Check `input`.")

    @cached_property
    def fields(self) -> pa.Schema:
        """All that the files have."""
        if self.files.data_set:
            return schemas.from_json(self.files.data_set.manifest["schema"])
        return self.schema(self._reading)

    @cached_property
    def _first_stages(self) -> list[Stage]:
        stages: list[Stage] = []
        if self.files.where:
            from shardsmith.stages.where import Where

            stages.append(Where(self.files.where))
            with self.blaming("where"):
                through(stages, self.fields)
        where = list(stages)
        if self.files.decodes:
            stages += tokenized.decoding(self.files)
        if self.files.transform:
            from shardsmith.stages.transform import Transform

            records = _applied(stages[len(where) :], _first_records(self.files, self._reading, self.fields, where))
            stages.append(Transform.probed(self.files.transform, records, str(self._name)))
        return stages

    @cached_property
    def available(self) -> pa.Schema:
        """The fields after `where` and `transform`."""
        return through(self._first_stages, with_origin(self.fields))

    def first_records(self) -> pa.RecordBatch:
        """With all fields, as `where` and `transform` leave them."""
        return sample(self.files, self.preparation([], None, [], "text"))

    def preparation(self, rest: list[Stage], wanted: list[str] | None, required: list[str], key: str) -> Preparation:
        """Reads the `wanted` paths and those of `where`, or else all fields. A JSON record must have the `required`."""
        if wanted is None:
            return Preparation(self._reading, schemas.encode(self.fields), self._first_stages, rest)
        if self.files.transform:  # What it is given must not depend on what comes after it, or it would run again.
            wanted, required = self.fields.names, []
        elif self.files.where:
            from shardsmith.stages.expression import Expression

            wanted = [*wanted, *Expression(self.files.where).paths]
        paths = {path: path for path in wanted}
        optional = sorted(set(paths).difference(required))
        reading = replace(self._reading, columns=paths, optional=optional, key=key)
        return Preparation(reading, schemas.encode(types_of(self.fields, paths)), self._first_stages, rest)

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        try:
            yield
        except FieldError as error:
            raise ShardsmithError(f"`{key}`, for {self._name}: {error}.") from None


def _refuse_strays(files: list[Found]) -> None:
    """Images share a source only with tables. Whichever kind has fewer files is blamed."""
    images = [file for file in files if kind_by_name(file.name) == "image"]
    others = [file for file in files if kind_by_name(file.name) not in ("image", "tar", *sources.TABLES)]
    if images and others:
        bulk, strays = (images, others) if len(images) >= len(others) else (others, images)
        problem = "is not an image" if bulk is images else "is an image"
        problem += f", unlike the source's {counted(len(bulk), 'other file')}"
        suffix = os.path.splitext(bulk[0].name)[1]
        raise InputError(strays[0].path, problem, f"Leave it out of `input`, with a glob that ends in /**/*{suffix}")


def types_of(schema: pa.Schema, paths: dict[str, str]) -> pa.Schema:
    as_json = [name for name, path in paths.items() if path in json_columns(schema)]
    return noting_json(pa.schema({name: fields.type_of(schema, path) for name, path in paths.items()}), as_json)


def with_json(preparation: Preparation, required: list[str], optional: list[str]) -> Preparation:
    """Have the readers give these fields as JSON, since a schema would merge the keys of all tool calls."""
    reading = preparation.reading
    assert preparation.schema is not None and reading.columns is not None
    added = {AS_JSON + path: path for path in (*required, *optional)}
    schema = pa.schema([*schemas.decode(preparation.schema), *((name, pa.large_string()) for name in added)])
    reading = replace(
        reading, columns=reading.columns | added, optional=[*(reading.optional or ()), *optional], as_json=list(added)
    )
    return replace(preparation, reading=reading, schema=schemas.encode(schema))


def _first_records(files: FileSet, reading: Reading, schema: pa.Schema, where: list[Stage]) -> pa.RecordBatch:
    """Bad records are left for the jobs to report."""
    empty = pa.RecordBatch.from_pylist([], schema)
    for search in _SEARCHES if where else [SAMPLE]:
        for block in _start_of(files, reading, schema, min(search, files.limit or search), search // 10):
            if len(kept := _applied(where, numbered(block, 0, with_origin(schema)), files.files[0].path)):
                return kept[:SAMPLE]
    return numbered(empty, 0, with_origin(schema))


def _start_of(
    files: FileSet, reading: Reading, schema: pa.Schema, records: int, most_files: int
) -> Iterable[pa.RecordBatch]:
    if files.data_set:
        from shardsmith.pipeline import shard_reader

        return shard_reader.first_records(files.shards[0][0], records)
    spans = [Span(file.path) for file in files.files[:most_files]]
    return sources.read(spans, replace(reading, on_error="skip"), Tally(limit=records), schema)


def _context(file: str = "") -> Context:
    return Context(Path(), Path(), "", say=lambda text: None, locate=lambda origin: (file, None))


def through(stages: Iterable[Stage], schema: pa.Schema) -> pa.Schema:
    for stage in stages:
        schema = stage.schema(schema, _context())
    return schema


def _applied(stages: list[Stage], block: pa.RecordBatch, file: str = "the input") -> pa.RecordBatch:
    stream: Iterable[pa.RecordBatch] = [block]
    context = _context(file)
    for stage in stages:
        stream = stage.apply(stream, context)
    return blocks.joined(list(stream) or [pa.RecordBatch.from_pylist([], through(stages, block.schema))])


def sample(files: FileSet, preparation: Preparation) -> pa.RecordBatch:
    """Some of the first records, as the preparation leaves them."""
    assert preparation.schema
    schema = schemas.decode(preparation.schema)
    where, transform = preparation.first[: bool(files.where)], preparation.first[bool(files.where) :]
    return _applied([*transform, *preparation.rest], _first_records(files, preparation.reading, schema, where))
