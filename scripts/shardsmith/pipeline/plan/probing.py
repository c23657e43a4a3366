"""Looks at the start of each source, so that a wrong field, expression or format is an error before any job."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith import formats, sources
from shardsmith.core import blocks, schemas, types
from shardsmith.core.column_names import TEXT, TOKENS
from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline.config import ROW_COLUMNS, Config
from shardsmith.pipeline.part_reader import numbered, with_origin
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.pipeline.plan.preparation import Finishing, Preparation, finishing_of_tokens
from shardsmith.sources import columns
from shardsmith.sources.base import Reading, Span, Tally
from shardsmith.stages import fields
from shardsmith.stages.base import Stage
from shardsmith.stages.context import Context
from shardsmith.stages.fields import FieldError
from shardsmith.stages.measure import Measure
from shardsmith.stages.project import Project
from shardsmith.stages.rows import Rows
from shardsmith.stages.token_lists import TokenLists, lengths

SAMPLE = 100
"""The most records that a transform is given here."""
_SEARCHES = 1000, 100_000
"""How many records are read to find some that `where` keeps: first a few, and if none is kept, more."""


def probe(config: Config, sets: list[FileSet]) -> tuple[dict[str, Preparation], Finishing]:
    """The preparation of each source, by its name. The first source of the train split decides the types."""
    probes: dict[str, _Source] = {}
    for files in sorted(sets, key=lambda files: files.split != "train"):  # test splits often lack labels
        if files.source not in probes or not probes[files.source].has_records:
            probes[files.source] = _Source(files)
    prepare = _for_tokenizer if config.tokenizes else _as_records
    preparations, schema, finishing = prepare(config, list(probes.values()))
    schema = _through([*finishing.dropping, *finishing.shaping], schema)
    for name in config.formats:
        formats.check(name, blocks.subschema(schema, blocks.visible(schema)), config.options_of(name))
    return dict(zip(probes, preparations, strict=True)), finishing


def sample(files: FileSet, preparation: Preparation) -> pa.RecordBatch:
    """Some of the first records, as the preparation leaves them."""
    assert preparation.schema
    schema = schemas.decode(preparation.schema)
    where, transform = preparation.first[: bool(files.where)], preparation.first[bool(files.where) :]
    return _applied([*transform, *preparation.rest], _first_records(files, preparation.reading, schema, where))


def _for_tokenizer(config: Config, probes: list["_Source"]) -> tuple[list[Preparation], pa.Schema, Finishing]:
    from shardsmith.stages.encoder import encoded_schema

    keep, kept, preparations = config.keep or {}, None, []
    for source in probes:
        files, text = source.files, source.files.text
        is_field = isinstance(text, str) and ("{" not in text or columns.resolve(source.fields, text))
        if is_field and not (files.where or files.transform or keep or config.max_length):
            preparations.append(Preparation(files.reading))
            continue
        from shardsmith.stages.documents import Documents, Pattern

        texts = text if isinstance(text, dict) else {TOKENS: text}
        with source.blaming("text"):
            documents = Documents({name: Pattern.parse(own, source.available) for name, own in texts.items()})
            _through([documents], source.available)
        with source.blaming("keep"):
            kept = kept or _types(source.available, keep)
            project = Project(keep, schemas.encode(kept))
            _through([project], source.available)
        required = [pattern.paths[0] for pattern in documents.texts.values() if pattern.is_field]
        wanted = [*(path for pattern in documents.texts.values() for path in pattern.paths), *keep.values()]
        preparations.append(source.preparation([documents, project], wanted, required, "text"))
    first = probes[0].files.text
    texts_schema = [(TEXT + name, pa.large_string()) for name in (first if isinstance(first, dict) else [TOKENS])]
    # The type of the ids is known only once the model is loaded, and every format holds either.
    schema = encoded_schema(with_origin(pa.schema([*texts_schema, *(kept or ())])), pa.uint16())
    return preparations, schema, finishing_of_tokens(config)


def _as_records(config: Config, probes: list["_Source"]) -> tuple[list[Preparation], pa.Schema, Finishing]:
    first = next((source for source in probes if source.has_records), None)
    if first is None:
        raise ShardsmithError("There are no records to make a data set of: the input's files are empty. Check `input`.")
    paths, made = config.columns, dict[str, str]()
    if paths and config.sequence_length:
        paths, made = _stored_and_made(paths, first)
    if first.files.where or first.files.transform:
        with first.blaming("columns"):
            schema = _types(first.available, paths or {name: name for name in blocks.visible(first.available)})
    else:
        schema = first.schema(replace(first.files.reading, columns=paths))
    preparations = [_records_of(source, paths, schema) for source in probes]
    if not config.sequence_length:
        return preparations, with_origin(schema), Finishing([], [Measure()])
    records = sample(first.files, preparations[probes.index(first)])
    return preparations, with_origin(schema), _rows_of_ids(config, records, made, first)


def _records_of(source: "_Source", paths: dict[str, str] | None, schema: pa.Schema) -> Preparation:
    if not (source.has_records and (source.files.where or source.files.transform)):
        return Preparation(replace(source.files.reading, columns=paths), schemas.encode(schema))
    project = Project(paths or {name: name for name in schema.names}, schemas.encode(schema))
    with source.blaming("columns"):
        _through([project], source.available)
        if not paths and (extra := [name for name in blocks.visible(source.available) if name not in schema.names]):
            raise FieldError(f"the first source lacks the field `{extra[0]}`. Name the fields to keep")
    wanted = list(paths.values()) if paths else None
    return source.preparation([project], wanted, wanted or [], "columns")


def _stored_and_made(wanted: dict[str, str], source: "_Source") -> tuple[dict[str, str], dict[str, str]]:
    """Of the columns of rows: those that the records have, the ids among them; and those to make from the ids."""
    schema = source.available
    made = {name: kind for name, kind in wanted.items() if kind in ROW_COLUMNS and not columns.resolve(schema, kind)}
    stored = {name: path for name, path in wanted.items() if name not in made}
    with source.blaming("columns"):
        if made and not _ids_in(_types(schema, stored)) and (ids := _ids_in(schema)):
            stored[ids] = ids
    return stored, made


def _ids_in(schema: pa.Schema) -> str | None:
    lists = [field.name for field in schema if types.is_id_list(field.type)]
    lone = lists[0] if len(lists) == 1 and lists[0] not in ROW_COLUMNS[2:] else None
    return next((name for name in ("tokens", "input_ids") if name in lists), lone)


def _rows_of_ids(config: Config, records: pa.RecordBatch, made: dict[str, str], source: "_Source") -> Finishing:
    """A list of numbers that is as long as the ids in each of the first records is taken to have a value per token."""
    assert config.sequence_length
    if (ids := _ids_in(records.schema)) is None:
        with source.blaming("sequence_length"):
            raise FieldError(
                f"it is not clear which field has the token ids; {fields.present(source.available)}. "
                "Name it, as in `columns: {input_ids: ids}`, or set `tokenizer` to tokenize a text"
            )
    records, kinds = blocks.where(records, lengths(records[ids]) > 0), {}
    for name in blocks.visible(records.schema):
        type = records.schema.field(name).type
        is_numbers = types.is_list(type) and types.is_number(type.value_type)
        is_aligned = is_numbers and np.array_equal(lengths(records[name]), lengths(records[ids]))
        is_mask = is_numbers and name in ROW_COLUMNS and name != "labels"
        kinds[name] = "tokens" if name == ids else "per_token" if is_aligned or is_mask else "per_document"
    wanted = {name: made.get(name) or kinds[name] for name in config.columns or kinds}
    per_token = [name for name, kind in wanted.items() if kind == "per_token"]
    rows = Rows(config.sequence_length, config.packing, ids, wanted, config.pad_id)
    return Finishing([TokenLists(ids, per_token)], [Measure(), rows])


class _Source:
    """What the first file with records shows of a source."""

    def __init__(self, files: FileSet) -> None:
        self.files, self._reading = files, replace(files.reading, text=None, columns=None)
        self._name = next((file.path for file in files.files if file.size), None)
        self.has_records = self._name is not None

    def schema(self, reading: Reading) -> pa.Schema:
        for file in self.files.files:
            if file.size and (schema := sources.schema(file.path, reading)).names:
                self._name = file.path
                return schema
        raise ShardsmithError(f"The source {self.files.source} has no records: its files are empty. Check `input`.")

    @cached_property
    def fields(self) -> pa.Schema:
        """All that the files have."""
        return self.schema(self._reading)

    @cached_property
    def _first_stages(self) -> list[Stage]:
        stages: list[Stage] = []
        if self.files.where:
            from shardsmith.stages.where import Where

            stages.append(Where(self.files.where))
            with self.blaming("where"):
                _through(stages, self.fields)
        if self.files.transform:
            from shardsmith.stages.transform import Transform

            records = _first_records(self.files, self._reading, self.fields, stages)
            stages.append(Transform.probed(self.files.transform, records, str(self._name)))
        return stages

    @cached_property
    def available(self) -> pa.Schema:
        """The fields after `where` and `transform`."""
        return _through(self._first_stages, with_origin(self.fields))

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
        optional = [path for path in paths if path not in required]
        reading = replace(self._reading, columns=paths, optional=optional, key=key)
        return Preparation(reading, schemas.encode(_types(self.fields, paths)), self._first_stages, rest)

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        try:
            yield
        except FieldError as error:
            raise ShardsmithError(f"`{key}`, for {self._name}: {error}.") from None


def _types(schema: pa.Schema, paths: dict[str, str]) -> pa.Schema:
    return pa.schema({name: fields.type_of(schema, path) for name, path in paths.items()})


def _first_records(files: FileSet, reading: Reading, schema: pa.Schema, where: list[Stage]) -> pa.RecordBatch:
    """Bad records are left for the jobs to report."""
    spans, empty = [Span(file.path) for file in files.files], pa.RecordBatch.from_pylist([], schema)
    for search in _SEARCHES if where else [SAMPLE]:
        tally = Tally(limit=min(search, files.limit or search))
        for block in sources.read(spans[: search // 10], replace(reading, on_error="skip"), tally, schema):
            if len(kept := _applied(where, numbered(block, 0, with_origin(schema)), files.files[0].path)):
                return kept[:SAMPLE]
    return numbered(empty, 0, with_origin(schema))


def _context(file: str = "") -> Context:
    return Context(Path(), Path(), "", say=lambda text: None, locate=lambda origin: (file, None))


def _through(stages: Iterable[Stage], schema: pa.Schema) -> pa.Schema:
    for stage in stages:
        schema = stage.schema(schema, _context())
    return schema


def _applied(stages: list[Stage], block: pa.RecordBatch, file: str = "the input") -> pa.RecordBatch:
    stream: Iterable[pa.RecordBatch] = [block]
    for stage in stages:
        stream = stage.apply(stream, _context(file))
    return blocks.joined(list(stream) or [pa.RecordBatch.from_pylist([], _through(stages, block.schema))])
