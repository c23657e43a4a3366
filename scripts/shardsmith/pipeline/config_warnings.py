"""Warnings and refusals for a valid config that would cost a data set, or spoil one without a word."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.dataset import manifest, switch
from shardsmith.engine.file_sets import FileSet
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.planning import Plan
from shardsmith.steps.read import guesses, repeats
from shardsmith.steps.read.inputs import STDLIB

_MARK = f"{WORK}/own-input"
"""Says that the latest run read the user's data. Unlike the manifest, it is there after a crash."""


def _reads_example(plan: Plan) -> bool:
    return all(source.location.startswith(STDLIB) for source in plan.config.input)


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
    if (plan.output / _MARK).exists() or not all(source.get("path", "").startswith(STDLIB) for source in earlier):
        raise ShardsmithError(
            f"{plan.config.output}: was made from your own data, and with no config named the example would replace "
            "it. Name your config, as in `shardsmith run mine.yaml`, or send the example elsewhere with "
            "`--config output=example`."
        )


def refuse_config_as_data(plan: Plan, configs: Sequence[str | Path]) -> None:
    """Unless a source names just that file."""
    named = {os.path.realpath(source.location) for source in plan.config.input}
    for config in set(map(os.path.realpath, configs)) - named:
        name = os.path.basename(config)
        alike = (file.path for file_set in plan.input.sets for file in file_set.files if file.path.endswith(name))
        if path := next((path for path in alike if os.path.realpath(path) == config), None):
            raise InputError(
                path, "is this run's config, and would be read as data", "Narrow `input`, or move the config out of it"
            )


def warnings(plan: Plan) -> Iterator[str]:
    """What the user should hear of a run that does as it was asked."""
    yield from guesses.notes(plan.input.sets)
    yield from _of_data_sets(plan.config, plan.input.sets)
    yield from repeats.notes(plan.config, plan.input.sets)


def _of_data_sets(config: Config, sets: list[FileSet]) -> Iterator[str]:
    for name, data in {
        file_set.source: file_set.data_set for file_set in sets if file_set.data_set and config.tokenizes
    }.items():
        if lost := [column for column in data.kept if column not in (config.keep or {}).values()]:
            yield f"The source {name} has kept {', '.join(lost)}, which is left out here. To store that, set `keep`."
