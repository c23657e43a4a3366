"""Plans the columns of records that are not tokenized, and the rows that are made of their own ids."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks, schemas, types
from shardsmith.core.column_kinds import ROW_COLUMNS
from shardsmith.core.errors import FieldError, InputError, ShardsmithError
from shardsmith.core.features import Feature, class_names, is_audio
from shardsmith.engine import fields
from shardsmith.engine.fields import types_of
from shardsmith.engine.parts import Part, TextView
from shardsmith.engine.probing import output_schema
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner, Step
from shardsmith.sources import columns
from shardsmith.steps.columns.measure import Measure
from shardsmith.steps.columns.rows import Rows
from shardsmith.steps.store import features
from shardsmith.steps.store.census import Census
from shardsmith.steps.store.publishing import StoredRecords
from shardsmith.steps.store.token_lists import TokenLists, lengths
from shardsmith.steps.text.project import Project

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config


class Store(Step):
    """The first source with records decides the columns and their types."""

    name = "columns"

    def __init__(self, config: Config) -> None:
        self._config = config
        self._paths: dict[str, str] = {}
        self._checking: list[Stage] = []
        self.rows: Rows | None = None
        self.census: Census | None = None
        self._classes: dict[str, list[str]] = {}

    def describe(self) -> str | None:
        return f"columns: {', '.join(self._config.columns)}" if self._config.columns else None

    def check(self, sources: Sequence[Records]) -> None:
        config, first = self._config, next((records for records in sources if records.has_records), None)
        if first is None:
            raise ShardsmithError(
                "There are no records to make a data set of: the input's files are empty. Check `input`."
            )
        paths, made = config.columns, dict[str, str]()
        if paths and config.sequence_length:
            paths, made = _stored_and_made(paths, first)
        if config.sequence_length and first.files.data_set:
            raise ShardsmithError("To make rows of a data set's documents, leave `tokenizer: none` out.")
        if _is_as_read(first):
            schema = first.probe.schema(replace(first.files.reading, columns=paths))
        else:
            with first.blaming("columns"):
                schema = types_of(first.schema, paths or {name: name for name in first.default_columns()})
        self._paths = paths or {name: name for name in schema.names}
        for records in sources:
            self._choose(records, paths, schema)
        if config.sequence_length:
            self._checking, self.rows = _rows_of_ids(config, first, made)
            for records in sources:
                records.add(*self._checking)
            return
        found, self._classes = features.find(sources, self._paths, schema)
        self.census = _census(schema, found)
        for records in sources:
            records.features = found

    def _require_same_fields(self, records: Records) -> None:
        """Without `columns` all fields are stored, so a source must have those of the first and no others."""
        lacking = [name for name in self._paths if not columns.resolve(records.schema, name)]
        extra = [name for name in records.default_columns() if name not in self._paths]
        if lacking or extra:
            problem = f"lacks the field `{lacking[0]}` of" if lacking else f"has a field `{extra[0]}` that is not in"
            shared = ", ".join(name for name in self._paths if name not in lacking)
            example = f", as in `columns: [{shared}]`" if shared else " in `columns`"
            raise InputError(
                str(records.probe.file), f"{problem} the first source", f"Name the fields to store{example}"
            )

    def _choose(self, records: Records, paths: dict[str, str] | None, schema: pa.Schema) -> None:
        """A later step that compares the records gets their text from just before it is removed."""
        is_as_read, project = _is_as_read(records), Project(self._paths, schemas.encode(schema))
        if not is_as_read:
            if not paths:
                self._require_same_fields(records)
            with records.blaming("columns"):
                output_schema([project], records.schema)
        if any(step.compares_records for step in records.later_steps):
            records.content.before_comparing(records)
        records.by_step[-1].paths += self._paths.values()
        if is_as_read and not records.stages:
            records.selection.exact = paths, schema
        elif is_as_read:
            texts = {
                path: path
                for added in records.by_step
                for path in added.text_paths
                if not _is_within(path, self._paths)
            }
            stored = {self._paths[member.name]: member.type for member in schema}
            read = pa.schema([*stored.items(), *types_of(records.probe.fields, texts)])
            records.selection.exact = {name: name for name in read.names} if paths or texts else None, read
            records.prepare(project)
        else:
            records.selection.add(list(self._paths.values()), list((paths or {}).values()))
            records.selection.key = "columns"
            reads_implicit = any(name in records.selection.paths for name in records.probe.implicit_fields)
            if not (paths or records.selection.is_everything or reads_implicit):
                records.selection.exact = None, records.probe.stored_fields
            records.prepare(project)
        records.add(*records.without_texts())
        records.is_stored = True

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        if self.census:
            planner.contribute(StoredRecords(self._classes, self.census.label))
        viewed = [replace(part, text_view=TextView(part, lacks_drops=bool(self._checking))) for part in parts]
        return planner.with_stages(viewed)


def _census(schema: pa.Schema, found: dict[str, Feature]) -> Census | None:
    """Beside images and audio, a column `label` or `cls` has classes even if they have no names."""
    integers = [column.name for column in schema if pa.types.is_integer(column.type)]
    paths = (path for name in schema.names for path in (name, f"{name}.bytes"))
    files = [path for path in paths if (field := columns.resolve(schema, path)) and types.is_bytes(field[1])]
    labels = sorted((name for name in integers if class_names(found.get(name))), key="label".__ne__)
    labels += [name for name in ("label", "cls") if files and name in integers]
    has_sizes = {"width", "height"}.issubset(integers)
    has_durations = "duration" in schema.names and pa.types.is_floating(schema.field("duration").type)
    sounds = [f"{name}.bytes" for name, feature in found.items() if is_audio(feature)]
    audio = next((path for path in sounds if path in files), None)
    if not (labels or files):
        return None
    return Census(labels[0] if labels else None, files, has_sizes, bool(files) and has_durations, audio)


def _is_as_read(records: Records) -> bool:
    """Whether the steps so far have looked at nothing but the text, so that the readers can choose the columns."""
    steps = records.steps[: len(records.by_step) - 1]
    uses_fields = any(step.fields or step.gives or step.rewrites_records for step in steps)
    has_other_columns = bool(records.stages) and blocks.visible(records.schema) != records.probe.fields.names
    return not (records.files.data_set or uses_fields or has_other_columns)


def _is_within(path: str, chosen: dict[str, str]) -> bool:
    return bool(fields.renamed(path, chosen))


class StoredColumns(Step):
    """`sequence_length` packs the records' own ids."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def names_in_card(self) -> Sequence[str]:
        return ["packing"]

    def describe(self) -> str | None:
        rows = self._store.rows
        return f"rows: {rows.length} tokens, {rows.packing}" if rows else None

    def stages(self, records: Records) -> Sequence[Stage]:
        return [Measure(), *filter(None, [self._store.census, self._store.rows])]

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        return planner.with_stages([part.repeated() for part in parts])


def _stored_and_made(wanted: dict[str, str], records: Records) -> tuple[dict[str, str], dict[str, str]]:
    """Of the columns of rows: those that the records have, the ids among them; and those to make from the ids."""
    schema = records.schema
    made = {name: kind for name, kind in wanted.items() if kind in ROW_COLUMNS and not columns.resolve(schema, kind)}
    stored = {name: path for name, path in wanted.items() if name not in made}
    with records.blaming("columns"):
        if made and not _ids_in(types_of(schema, stored)) and (ids := _ids_in(schema)):
            stored[ids] = ids
    return stored, made


def _ids_in(schema: pa.Schema) -> str | None:
    lists = [field.name for field in schema if types.is_id_list(field.type)]
    lone = lists[0] if len(lists) == 1 and lists[0] not in ROW_COLUMNS[2:] else None
    return next((name for name in ("tokens", "input_ids") if name in lists), lone)


def _rows_of_ids(config: Config, source: Records, made: dict[str, str]) -> tuple[list[Stage], Rows]:
    """A list of numbers that is as long as the ids in each of the first records is taken to have a value per token."""
    assert config.sequence_length
    records = source.sample()
    if (ids := _ids_in(records.schema)) is None:
        with source.blaming("sequence_length"):
            raise FieldError(
                f"it is not clear which field has the token ids; {fields.present(source.probe.fields)}. "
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
    return [TokenLists(ids, per_token)], Rows(config.sequence_length, config.packing, ids, wanted, config.pad_id)
