"""Finds the features of the stored columns, and sees to it that a label has one meaning in all files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from shardsmith import sources
from shardsmith.core import features, types
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.features import Feature
from shardsmith.engine.records import Records
from shardsmith.sources import columns
from shardsmith.sources.widening import FEW

_MEDIA = {"image": "Image", "audio": "Audio"}


class _Given(NamedTuple):
    feature: Feature
    names: list[str]
    file: str
    is_rewritten: bool
    """Whether the user's code has had the records, and so may have numbered the classes anew."""


class Found(NamedTuple):
    features: dict[str, Feature]
    """By stored column."""
    classes: dict[str, list[str]]
    """By source, the names for the column `label`, or else for the first that has any."""


def find(all_records: Sequence[Records], paths: Mapping[str, str], stored: pa.Schema) -> Found:
    """`paths` has the field that each stored column is taken from."""
    by_source = {records.name: _of_source(records, paths, stored) for records in all_records if records.has_records}
    agreed = {name: _agreed(name, [own.get(name, []) for own in by_source.values()]) for name in paths}
    labels = sorted((name for name in paths if pa.types.is_integer(stored.field(name).type)), key="label".__ne__)
    classes = {
        source: names
        for source, own in by_source.items()
        if (names := next((own[name][0].names for name in labels if name in own), None))
    }
    return Found({name: feature for name, feature in agreed.items() if feature}, classes)


def _of_source(records: Records, paths: Mapping[str, str], stored: pa.Schema) -> dict[str, list[_Given]]:
    found: dict[str, list[_Given]] = {}
    is_rewritten = any(step.rewrites_records for step in records.steps)
    for file, schema in _schemas(records):
        noted = _implied(records, schema) | features.of(schema)
        for name, path in paths.items():
            keys, type = columns.resolve(schema, path) or ([], None)
            feature = features.at(noted, keys) if keys else None
            if feature and _is_alike(type, stored.field(name).type):
                names = features.class_names(feature) or []
                if not (names and any(keys[0] in step.gives for step in records.steps)):
                    found.setdefault(name, []).append(_Given(feature, names, file, is_rewritten))
    return found


def _schemas(records: Records) -> Iterator[tuple[str, pa.Schema]]:
    """Yield the first file's schema. If that names classes, so do the first of each split and a few others."""
    if data := records.files.data_set:
        yield data.location, records.probe.stored_fields
        return
    first, reading = str(records.probe.file), replace(records.files.reading, columns=None)
    with suppress(InputError):  # Such a file can be read only with `columns`, or a job reports it with its place.
        yield first, (schema := sources.schema(first, reading))
        if any(map(features.class_names, features.of(schema).values())):
            for files in ([file.path for file in own.files if file.size] for own in records.sets):
                for path in dict.fromkeys([*files[:: -(-len(files) // FEW) or 1], *files[-1:]]):
                    yield path, sources.schema(path, reading)


def _implied(records: Records, schema: pa.Schema) -> dict[str, Feature]:
    """Return the features of records that were made of files, which are shaped as the hub's are."""
    found: dict[str, Feature] = {
        name: {"_type": kind}
        for name, kind in _MEDIA.items()
        if name in schema.names and _is_alike(schema.field(name).type, _FILE)
    }
    if names := records.files.reading.classes:
        found["label"] = features.class_label(names)
    return found


_FILE = pa.struct({"bytes": pa.binary(), "path": pa.string()})


def _is_alike(given: pa.DataType, stored: pa.DataType) -> bool:
    return (pa.types.is_integer(given) and pa.types.is_integer(stored)) or types.holds_same(given, stored)


def _agreed(column: str, by_source: list[list[_Given]]) -> Feature | None:
    """A list of names agrees with a longer one that starts with it. Names hold only if every source has them."""
    every = [given for own in by_source for given in own]
    if not every:
        return None
    longest = max(every, key=lambda given: len(given.names))
    for own in (*by_source, [given for given in every if not given.is_rewritten]):
        _require_agreement(column, own)
    is_named = all(by_source) and all(given.names == longest.names[: len(given.names)] for given in every)
    return longest.feature if is_named or not longest.names else None


def _require_agreement(column: str, every: list[_Given]) -> None:
    longest = max(every, key=lambda given: len(given.names), default=None)
    for given in every:
        assert longest
        for number, (one, other) in enumerate(zip(longest.names, given.names, strict=False)):
            if one != other:
                raise ShardsmithError(
                    f"The column `{column}` would mix classes: {number} is {one!r} in {longest.file}, but {other!r} "
                    f"in {given.file}. Make them separate sources and renumber one with its own `transform`, "
                    "or leave the column out with `columns`."
                )
