"""The config's sources as lists of files, each with its name, split and way of reading."""

from __future__ import annotations

import os
import re
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from glob import escape
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith import sources
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.urls import without_query
from shardsmith.dataset import index
from shardsmith.engine.data_sets import DataSet
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.specs import ShardRange
from shardsmith.sources import names, partitions, registry
from shardsmith.sources.base import Reading
from shardsmith.sources.listing import layout
from shardsmith.sources.listing.classes import classes_of
from shardsmith.sources.listing.discover import Found, join_of
from shardsmith.sources.listing.layout import FileLayout, NoFiles
from shardsmith.steps.read import dialects
from shardsmith.steps.read.joining import joined
from shardsmith.steps.tokenize.settings import RankFile
from shardsmith.storage.locations import at
from shardsmith.tokenizers.locate import OnHub, locate, rank_file

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config
    from shardsmith.steps.read.settings import Source

STDLIB = "stdlib://"
"""Stands for the folder of Python's standard library: text that every user has."""


def file_sets(config: Config, output: Path, joins: bool = True) -> Iterator[FileSet]:
    """Without `joins`, sidecars and metadata files are files like any other."""
    for source, name in zip(config.input, source_names(config.input), strict=True):
        if isinstance(found := _find(source, output, config.output), DataSet):
            yield from _of_data_set(config, source, name, found)
            continue
        files = _without_model(found.files, config)
        if joins and not config.tokenizes:
            files = joined(files, reading_of(config, source, []))
        reading = reading_of(config, source, files)
        limit = config.of_source(source, "limit")
        by_split: dict[str, list[Found]] = {}
        for file in files:
            by_split.setdefault(source.split or file.split, []).append(file)
        for split, split_files in by_split.items():
            yield FileSet(name, split, reading, split_files, limit, notes=found.notes)


def _find(source: Source, output: Path, destination: str) -> FileLayout | DataSet:
    """A listing leaves our own outputs out, so a bucket is asked for a manifest only if it finds no file."""
    if source.list:
        return layout.of_list(source.list, source.base, output)
    path = source.location
    is_output = os.path.realpath(os.path.expanduser(path)) == os.path.realpath(output) or path.rstrip(
        "/"
    ) == destination.rstrip("/")
    if "://" not in path and not is_output and (found := DataSet.at(path)):
        return found
    try:
        return layout.find(_pattern(path), output, destination)
    except NoFiles:
        if path.startswith("s3://") and (found := DataSet.at(path)):
            return found
        raise


def _of_data_set(config: Config, source: Source, name: str, data: DataSet) -> Iterator[FileSet]:
    for key in "chat", "prompt", "completion":
        if data.tokenizer and key in source.model_fields_set and getattr(source, key):
            raise ShardsmithError(
                f"{source.location}: is a finished data set, to which `{key}` cannot apply. Leave it out."
            )
    if config.has_sentence_pairs or (config.tokenizes and data.has_sentence_pairs):
        raise ShardsmithError(
            f"{source.location}: is a finished data set, and sentence pairs are made only from their texts. "
            "Name the files that hold those, or set `tokenizer: none` to copy its records as they are."
        )
    storage, reading = at(data.location), reading_of(config, source, [])
    by_split: dict[str, list[index.Row]] = {}
    for row in index.read(storage, data.manifest["index"]).to_pylist():
        if row["format"] == data.format:
            by_split.setdefault(source.split or row["split"], []).append(row)
    for split, rows in by_split.items():
        files = [Found(storage.name(row["path"]), row["path"], row["bytes"], row["sha256"], split) for row in rows]
        shards = [
            (
                ShardRange(
                    data.location, row["split"], data.format, row["sha256"], row["first_record"], 0, row["records"]
                ),
                row["tokens"],
            )
            for row in rows
        ]
        yield FileSet(name, split, reading, files, config.of_source(source, "limit"), data, shards)


def _without_model(files: list[Found], config: Config) -> list[Found]:
    if isinstance(config.tokenizer, RankFile):
        model_files = [rank_file(config.tokenizer.tiktoken)]
    elif config.tokenizes and isinstance(config.tokenizer, str):
        model = locate(config.tokenizer)
        model_files = [] if isinstance(model, OnHub) else list(model.files().values())
    else:
        return files
    bases, real = tuple(path.name for path in model_files), set(map(os.path.realpath, model_files))
    return [file for file in files if not (file.path.endswith(bases) and os.path.realpath(file.path) in real)] or files


def _pattern(path: str) -> str:
    if path.startswith(STDLIB):
        return os.path.join(escape(sysconfig.get_path("stdlib")), path.removeprefix(STDLIB))
    return path


def reading_of(config: Config, source: Source, files: list[Found]) -> Reading:
    # A source that says what a document is does not inherit a separator, which would overrule it.
    has_own_documents = source.documents or "separator" in source.model_fields_set
    may_be_media = registry.may_be_media(config.of_source(source, "kind"))
    classes = classes_of(files) if may_be_media and not config.tokenizes else None
    reading = Reading(
        text=None,
        documents=source.documents or config.documents,
        separator=source.separator if has_own_documents else config.separator,
        encoding=config.of_source(source, "encoding"),
        on_error=config.on_error,
        shard_size=config.shard_size,
        classes=classes.names if classes else None,
        class_depth=classes.depth if classes else 1,
        joined=join.schema if (join := join_of(files)) else None,
        is_split_given=source.split is not None,
        **{key: config.of_source(source, key) for key in dialects.KEYS},
    )
    return replace(reading, partitions=_partitions(files, reading), plugin_kinds=_plugin_kinds(files, reading))


def _plugin_kinds(files: list[Found], reading: Reading) -> list[str] | None:
    """Return the classes of the plugins' kinds that may claim one of the files, to judge by the names."""
    if not (added := registry.of_plugins()):
        return None
    from shardsmith.sources.listing.archives import members

    if reading.kind:
        added = [kind for kind in added if kind.name == reading.kind]
    elif not any(map(members.may_be_archive, files)):
        named = {names.kind_by_name(file.name) for file in files}
        added = [kind for kind in added if kind in named or any(map(kind.may_overrule, named))]
    return [f"{kind.__module__}:{type(kind).__name__}" for kind in added] or None


def _partitions(files: list[Found], reading: Reading) -> dict[str, str] | None:
    """The columns that folders give. One that the files have themselves is read from them."""
    types = partitions.types_of(file.name for file in files)
    for file in islice((file for file in files if file.size and types), 1):
        with suppress(InputError):  # Whatever reads the file next reports it.
            file_fields = sources.schema(file.path, replace(reading, text=None, columns=None)).names
            types = {key: kind for key, kind in types.items() if key not in file_fields}
    return types or None


def source_names(sources: list[Source]) -> Iterator[str]:
    taken = {source.name for source in sources}
    for source in sources:
        if source.name:
            yield source.name
            continue
        location = without_query(source.location)
        fixed = location if os.path.exists(location) else re.split(r"[^/]*[*?[]", location)[0]
        fixed = re.sub(r"^(hf://datasets/[^@]+)@[^/]*/?$", r"\1", fixed)  # a revision is no part of the name
        name = base = Path(fixed).name.split(".")[0].rstrip(":") or "input"
        number = 1
        while name in taken:
            number += 1
            name = f"{base}-{number}"
        taken.add(name)
        yield name
