"""Files that several sources read."""

import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline.config import Config, Source
from shardsmith.pipeline.plan.guesses import sources_by_name
from shardsmith.pipeline.plan.inputs import FileSet


class _Repeat(NamedTuple):
    first: FileSet
    second: FileSet
    paths: list[str]

    def __str__(self) -> str:
        more = len(self.paths) - 1
        files = f"{self.paths[0]} and {more:,} more are" if more else f"{self.paths[0]} is"
        one, other = (f"the source {own.source} for {own.split}" for own in (self.first, self.second))
        return f"{files} read twice: by {one}, and by {other}"

    def is_asked_for(self, one: Source, other: Source) -> bool:
        """A transform may take other records of the file for each source."""
        if self.first.transform != self.second.transform:
            return True
        if self.first.split != self.second.split:
            return bool(one.split and other.split and one.path == other.path)
        return one.path == other.path or bool(one.weight or other.weight or other.name)


def refuse_unintended(config: Config, sets: list[FileSet]) -> None:
    """With `dedup`, one of the copies goes."""
    given = sources_by_name(config)
    for repeat in () if config.dedup else _repeats(sets):
        if not repeat.is_asked_for(given[repeat.first.source], given[repeat.second.source]):
            meant = "the second source a `name`"
            if repeat.first.split != repeat.second.split:
                meant = "both sources the same `path`, and each its `split`"
            raise ShardsmithError(f"{repeat}. Narrow `input`, or set `dedup: true`. If it is meant, give {meant}.")


def notes(sets: list[FileSet]) -> Iterator[str]:
    return (f"{repeat}. If that is not meant, narrow `input`." for repeat in _repeats(sets))


def _repeats(sets: list[FileSet]) -> list[_Repeat]:
    """Sources that take different fields of one file do not overlap, nor do those with a different `where` each."""
    if len({own.source for own in sets}) < 2:
        return []
    real_folder = cache(os.path.realpath)
    readers: dict[tuple[str, str, str], dict[str | None, int]] = {}
    shared: dict[tuple[int, int], list[str]] = {}
    for number, own in enumerate(sets):
        fields = str((own.text, own.reading.json_field, own.tuning))
        for file in own.files:
            folder, name = os.path.split(file.path)
            earlier = readers.setdefault((real_folder(folder), name, fields), {})
            for where in (None, own.where) if own.where else list(earlier):
                if where in earlier and sets[earlier[where]].source != own.source:
                    shared.setdefault((earlier[where], number), []).append(file.path)
            earlier.setdefault(own.where, number)
    return [_Repeat(sets[first], sets[second], paths) for (first, second), paths in shared.items()]
