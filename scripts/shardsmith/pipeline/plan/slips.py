"""Slips that a valid config can hide: they would cost a data set, or spoil one without a word."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.dataset import manifest, switch
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan import guesses
from shardsmith.pipeline.plan.inputs import STDLIB, FileSet
from shardsmith.pipeline.plan.run import Plan

_MARK = f"{WORK}/own-input"
"""Says that the latest run read the user's data. Unlike the manifest, it is there after a crash."""


def _reads_example(plan: Plan) -> bool:
    return all(source.path.startswith(STDLIB) for source in plan.config.input)


def mark_output(plan: Plan) -> None:
    """The first thing that a run does with the lock. Should this run fail, no killed one's switch is left undone."""
    switch.resume(plan.cache.storage)
    if _reads_example(plan):
        (plan.output / _MARK).unlink(missing_ok=True)
    else:
        (plan.output / _MARK).touch()


def refuse_example_over_data(plan: Plan) -> None:
    """For a run that names no config. If that was forgotten, the example would replace the shards and the cache."""
    if not _reads_example(plan):
        return
    earlier = []
    with suppress(FileNotFoundError):
        earlier = ((manifest.read_if_ours(plan.cache.storage) or {}).get("config") or {}).get("input", [])
    if (plan.output / _MARK).exists() or not all(source["path"].startswith(STDLIB) for source in earlier):
        raise ShardsmithError(
            f"{plan.config.output}: was made from your own data, and with no config named the example would replace "
            "it. Name your config, as in `shardsmith run mine.yaml`, or send the example elsewhere with "
            "`--config output=example`."
        )


def doubts(settings: Config, sets: list[FileSet], configs: Sequence[str | Path]) -> Iterator[str]:
    """Each may be meant, so none stops the run."""
    for config in configs:
        name = os.path.basename(config)
        alike = (file.path for own in sets for file in own.files if file.path.endswith(name))
        if path := next((path for path in alike if os.path.realpath(path) == os.path.realpath(config)), None):
            yield f"The config {path} is itself read as data. To leave it out, narrow `input`."
    yield from guesses.doubts(sets)
    yield from _of_data_sets(settings, sets)
    if len({own.source for own in sets}) > 1:
        yield from _overlaps(sets)
        yield from islice(_clashing_labels(sets), 1)


def _of_data_sets(config: Config, sets: list[FileSet]) -> Iterator[str]:
    for name, data in {own.source: own.data_set for own in sets if own.data_set and config.tokenizes}.items():
        if lost := [column for column in data.kept if column not in (config.keep or {}).values()]:
            yield f"The source {name} has kept {', '.join(lost)}, which is left out here. To store that, set `keep`."


def _clashing_labels(sets: list[FileSet]) -> Iterator[str]:
    meanings: dict[int, tuple[str, str]] = {}
    for own in sets:
        if own.reading.columns and "label" not in own.reading.columns.values():
            continue
        for label, name in enumerate(own.reading.classes or ()):
            first, source = meanings.setdefault(label, (name, own.source))
            if first != name:
                yield (
                    f"The label {label} is {first} in the source {source}, but {name} in the source {own.source}. "
                    "To have the classes numbered alike, give the folder that holds them all as one source."
                )


def _overlaps(sets: list[FileSet]) -> Iterator[str]:
    """Sources that take different fields of one file do not overlap."""
    real_folder = cache(os.path.realpath)
    readers: dict[tuple[str, str, str], int] = {}
    counts: Counter[tuple[int, int]] = Counter()
    examples: dict[tuple[int, int], str] = {}
    for number, own in enumerate(sets):
        for file in own.files:
            folder, name = os.path.split(file.path)
            first = readers.setdefault(
                (real_folder(folder), name, str((own.reading.text or own.text, own.where))), number
            )
            if sets[first].source != own.source:
                counts[first, number] += 1
                examples.setdefault((first, number), file.path)
    for pair, count in counts.items():
        files = f"{examples[pair]} and {count - 1:,} more are" if count > 1 else f"{examples[pair]} is"
        one, other = (f"the source {sets[number].source} for {sets[number].split}" for number in pair)
        yield f"{files} read twice: by {one}, and by {other}. If that is not meant, narrow `input`."
