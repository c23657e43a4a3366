"""Files that several sources read."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.file_sets import FileSet
from shardsmith.steps.read.guesses import sources_by_name

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config
    from shardsmith.steps.read.settings import Source


class _Repeat(NamedTuple):
    first: FileSet
    second: FileSet
    paths: list[str]

    def __str__(self) -> str:
        more = len(self.paths) - 1
        files = f"{self.paths[0]} and {more:,} more are" if more else f"{self.paths[0]} is"
        one, other = (f"the source {file_set.source} for {file_set.split}" for file_set in (self.first, self.second))
        return f"{files} read twice: by {one}, and by {other}"

    def is_asked_for(self, config: Config, one: Source, other: Source) -> bool:
        """A transform or a source's own steps may take other records of the file for each source."""
        if config.of_source(one, "transform") != config.of_source(other, "transform") or one.steps != other.steps:
            return True
        if self.first.split != self.second.split:
            return bool(one.split and other.split and (one.location, one.base) == (other.location, other.base))
        return (one.location, one.base) == (other.location, other.base) or bool(
            one.weight or other.weight or other.name
        )


def refuse_unintended(config: Config, sets: list[FileSet]) -> None:
    """Raise if a file would be read twice by mistake. With `dedup`, one of the copies goes."""
    given = sources_by_name(config)
    for repeat in () if config.deduplicates else _repeats(config, sets):
        if not repeat.is_asked_for(config, given[repeat.first.source], given[repeat.second.source]):
            meant = "the second source a `name`"
            if repeat.first.split != repeat.second.split:
                meant = "both sources the same `path`, and each its `split`"
            raise ShardsmithError(f"{repeat}. Narrow `input`, or set `dedup: true`. If it is meant, give {meant}.")


def notes(config: Config, sets: list[FileSet]) -> Iterator[str]:
    return (f"{repeat}. If that is not meant, narrow `input`." for repeat in _repeats(config, sets))


def _repeats(config: Config, sets: list[FileSet]) -> list[_Repeat]:
    """Sources that take different fields of one file do not overlap, nor do those with a different `where` each."""
    if len({file_set.source for file_set in sets}) < 2:
        return []
    real_folder, given = cache(os.path.realpath), sources_by_name(config)
    readers: dict[tuple[str, str, str], dict[str | None, int]] = {}
    shared: dict[tuple[int, int], list[str]] = {}
    for number, file_set in enumerate(sets):
        source = given[file_set.source]
        fields = str((config.text_of(source), file_set.reading.json_field, config.tuning_of(source)))
        own_where = config.of_source(source, "where") or (str(source.steps) if source.steps else None)
        for file in file_set.files:
            folder, name = os.path.split(file.path)
            earlier = readers.setdefault((real_folder(folder), name, fields), {})
            for where in (None, own_where) if own_where else list(earlier):
                if where in earlier and sets[earlier[where]].source != file_set.source:
                    shared.setdefault((earlier[where], number), []).append(file.path)
            earlier.setdefault(own_where, number)
    return [_Repeat(sets[first], sets[second], paths) for (first, second), paths in shared.items()]
