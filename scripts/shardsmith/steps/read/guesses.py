"""Settles what the names and the form of files suggest. What stays in doubt is an error that names the key for it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.format_names import NAMES as FORMAT_NAMES
from shardsmith.engine.file_sets import FileSet
from shardsmith.sources import kind_with_first_step
from shardsmith.sources.faults import as_yaml
from shardsmith.sources.listing import split_doubts, splits
from shardsmith.sources.listing.discover import Found, evenly
from shardsmith.sources.names import expected_kind
from shardsmith.steps.read.inputs import source_names

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config
    from shardsmith.steps.read.settings import Source

_SAMPLED_FILES = 4


def settled(config: Config, sets: list[FileSet]) -> list[FileSet]:
    """The sets with their final splits, kinds and classes."""
    given = sources_by_name(config)
    files: dict[str, list[Found]] = {}
    for file_set in sets:
        if not (file_set.data_set or given[file_set.source].split):
            files.setdefault(file_set.source, []).extend(file_set.files)
    trained = {file_set.source for file_set in sets if file_set.split == "train"}
    by_path = _splits_by_path(given)

    @cache
    def is_for_train(name: str) -> bool:
        return (given[name].split or by_path[name]) == "train" or split_doubts.is_train_named(files.get(name, []))

    moved = {}
    for name, own_files in files.items():
        _require_usable(name, own_files)
        others = trained - {name}
        split = _own_split(by_path[name], own_files) if others else None
        if split and any(map(is_for_train, others)):
            moved[name] = split
        elif split:
            raise ShardsmithError(
                f"The source {name} would be trained on, though the name of {given[name].path} suggests the split "
                f"{split}. Give it `split: {split}`, or `split: train` if that is meant."
            )
        elif split_doubts.doubtful(own_files) and (
            doubtful := split_doubts.doubtful(own_files, any(map(is_for_train, others)))
        ):
            raise ShardsmithError(
                f"The source {name} has files whose names may or may not hold them out of train: "
                f"{split_doubts.listed(doubtful)}. To train on all its files, give the source `split: train`. To hold "
                "these out, make them a source of their own with a `split`, such as `split: test`."
            )
    sets = [
        replace(file_set, split=moved[file_set.source]) if file_set.source in moved else file_set for file_set in sets
    ]
    return _with_shared_classes(list(map(_with_kind, sets)))


def _with_kind(files: FileSet) -> FileSet:
    """A kind that needs a step, as WARC does, is settled for all the files, since the step will see them all."""
    if files.reading.kind or files.data_set or not (paths := [file.path for file in files.files if file.size]):
        return files
    kind = kind_with_first_step(paths, files.reading)
    return replace(files, reading=replace(files.reading, kind=kind.name)) if kind else files


def sources_by_name(config: Config) -> dict[str, Source]:
    return dict(zip(source_names(config.input), config.input, strict=True))


def _parts(source: Source) -> list[str]:
    """Those of the path of the file or folder, or of the folder in which a glob starts."""
    fixed = source.location if os.path.exists(source.location) else re.split(r"[^/]*[*?[]", source.location)[0]
    return fixed.rstrip("/").split("/")


def _named_split(part: str) -> str | None:
    return splits.named_split(part.removeprefix("partial-"), broadly=True, exactly=True)


def _splits_by_path(given: dict[str, Source]) -> dict[str, str | None]:
    """Return the split that each source's own path names, as data/val and eval.jsonl do.

    A folder further up may be just a word, as in /home/dev. It counts above a format's folder, as in our own
    validation/parquet, and where another source has a different split in its place, as in train/en and test/en.
    """
    paths = {name: _parts(source) for name, source in given.items()}
    beside: dict[tuple[str, ...], dict[str, str]] = {}
    for name, parts in paths.items():
        for depth, part in enumerate(parts[:-1]):
            if split := _named_split(part):
                beside.setdefault(tuple(parts[:depth]), {})[name] = split
    found = {name: split for other in beside.values() if len(set(other.values())) > 1 for name, split in other.items()}
    for name, parts in paths.items():
        last = parts[-2] if len(parts) > 1 and parts[-1] in FORMAT_NAMES else parts[-1]
        found |= {name: split} if (split := _named_split(last)) else {}
    return {name: found.get(name) for name in given}


def _own_split(split: str | None, files: list[Found]) -> str | None:
    """The held-out split that a source's path names, if no path within the source names one."""
    if split in (None, "train") or any(file.stated_splits or splits.named_split(file.name) for file in files):
        return None
    return split if all(file.split == "train" for file in files) else None


def _require_usable(source: str, files: list[Found]) -> None:
    for file in (file for file in files if file.stated_splits):
        if len(file.stated_splits) > 1:
            problem = f"is listed for several splits by its card: {', '.join(file.stated_splits)}"
        elif not splits.is_usable(file.split):
            problem = f"is in the split `{file.split}`, which cannot be a folder of the output"
        else:
            continue
        cure = f"In place of the source {source}, make the files of each split a source with its own `split`"
        raise InputError(file.path, problem, cure)


def _takes_label(files: FileSet) -> bool:
    return bool(files.reading.classes) and (not files.reading.columns or "label" in files.reading.columns.values())


def _with_shared_classes(sets: list[FileSet]) -> list[FileSet]:
    """Labels are numbered over the classes of all sources, so that each has one meaning."""
    classes = sorted({name for file_set in sets for name in file_set.reading.classes or ()})
    return [
        replace(file_set, reading=replace(file_set.reading, classes=classes)) if file_set.reading.classes else file_set
        for file_set in sets
    ]


def require_plain_dialects(config: Config, sets: list[FileSet]) -> None:
    """For sets whose readings have the fields that the run needs."""
    given = sources_by_name(config)
    for file_set in sets:
        if not file_set.data_set:
            _require_plain_dialect(
                file_set, "csv_escape" in config.model_fields_set | given[file_set.source].model_fields_set
            )


def _require_plain_dialect(files: FileSet, is_escape_given: bool) -> None:
    """Where the config names a field, a job fails on a wrong form. Where it names none, nothing else would show it."""
    first = next((file for file in files.files if file.size), None)
    is_open = files.reading.text is None and not files.reading.columns
    kind = expected_kind(first.name, files.reading) if first else None
    if not (first and kind and (question := kind.dialect_question(is_open))):
        return
    from shardsmith.sources.kinds import dialects

    alike = [file for file in files.files if expected_kind(file.name, files.reading) is kind]
    settings = {}
    with suppress(InputError):  # A job reports it, with its place.
        settings = dialects.shared_settings([file.path for file in evenly(alike, _SAMPLED_FILES)], files.reading)
    if "csv_escape" in settings and not is_escape_given:
        raise ShardsmithError(
            f"The source {files.source} ({split_doubts.listed(files.files)}) seems to write a quote within a cell as "
            """\\", as Spark does. If so, set `csv_escape: '\\'`. If not, set `csv_escape: null`."""
        )
    settings.pop("csv_escape", None)
    if settings and is_open:
        cure = f"Set {as_yaml(settings)}. If {question.otherwise}, list its fields in `columns`"
        raise InputError(first.path, question.problem, cure)


def notes(sets: list[FileSet]) -> Iterator[str]:
    for name, file_set in {file_set.source: file_set for file_set in sets}.items():
        yield from file_set.notes
        if _takes_label(file_set) and len(classes := file_set.reading.classes or []) == 1:
            yield f"Every image of the source {name} has the label 0, since the only class folder is {classes[0]}."


def require_named_train(config: Config, sets: Sequence[FileSet], key: str) -> None:
    """A repository may call its training data train_sft, on which the key would silently do nothing."""
    given, trained = sources_by_name(config), {file_set.source for file_set in sets if file_set.split == "train"}
    for file_set in sets:
        if (
            splits.is_for_training(file_set.split)
            and file_set.source not in trained
            and not given[file_set.source].split
        ):
            raise ShardsmithError(
                f"`{key}` applies to the split `train`, and the source {file_set.source} has only {file_set.split} for "
                "training. Make those files a source with `split: train`."
            )
