"""Warnings of the guesses that decide what is trained on, each with the key that settles it."""

from collections.abc import Iterator
from contextlib import suppress

from shardsmith.core.errors import InputError
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.sources import layout, splits
from shardsmith.sources.discover import Found
from shardsmith.sources.faults import as_yaml
from shardsmith.sources.names import kind_by_name

_NAMED = 5


def doubts(sets: list[FileSet]) -> Iterator[str]:
    by_source: dict[str, list[FileSet]] = {}
    for own in sets:
        by_source.setdefault(own.source, []).append(own)
    for name, own_sets in by_source.items():
        first = own_sets[0]
        yield from first.notes
        if first.data_set:
            continue
        if not first.reading.is_split_given:
            yield from _of_splits(name, [file for own in own_sets for file in own.files])
        yield from _of_dialect(first)
        takes_label = not first.reading.columns or "label" in first.reading.columns.values()
        if takes_label and len(classes := first.reading.classes or []) == 1:
            yield f"Every image of the source {name} has the label 0, since the only class folder is {classes[0]}."


def _of_splits(source: str, files: list[Found]) -> Iterator[str]:
    held_out = [file for file in files if file.split != "train"]
    is_hive = all(splits.is_partitioned(file.name) for file in held_out)
    if not is_hive and len(held_out) < len(files) and not layout.is_train_named(files):
        yield (
            f"These files of the source {source} are left out of train for a word in their names: {_named(held_out)}. "
            "If that is not meant, give the source `split: train`."
        )
    unsure = (file for file in files if file.split == "train" and splits.broader_held_out_split(file.name))
    if kept := [file for file in unsure if splits.named_split(file.name, broadly=True, exactly=True)]:
        yield (
            f"These files of the source {source} go to train, as no file is named for it: {_named(kept)}. To hold them "
            "out, make them a source with `split: test`. If it is meant, give the source `split: train`."
        )


def _named(files: list[Found]) -> str:
    return ", ".join(file.name for file in files[:_NAMED]) + f" and {len(files) - _NAMED:,} more" * (
        len(files) > _NAMED
    )


def _of_dialect(files: FileSet) -> Iterator[str]:
    """Where the config names a field, a wrong form is an error. Where it names none, nothing else would show it."""
    first = next((file for file in files.files if file.size), None)
    is_open = files.reading.text is None and not files.reading.columns
    if not first or not (kind := kind_by_name(first.name)) or not (kind == "csv" or (kind == "json" and is_open)):
        return
    from shardsmith.sources import dialects

    with suppress(InputError):
        settings = dialects.settings_for(first.path, files.reading)
        if not is_open:
            settings.pop("csv_columns", None)
        if settings:
            problem = (
                "as one record, but looks like a table"
                if kind == "json"
                else "as plain CSV with a header, but looks otherwise"
            )
            yield f"{first.path} is read {problem}. If that is wrong, set {as_yaml(settings)}."
