"""The input, divided into parts: one job's share each."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from shardsmith import sources
from shardsmith.files import fingerprint
from shardsmith.plan.bundles import bundles
from shardsmith.plan.inputs import FileSet
from shardsmith.sources.discover import Found


@dataclass(frozen=True)
class Part:
    """Whole files, or with `span` one range of one file."""

    origin: FileSet
    files: list[Found]
    number: int = 0
    """Among the ranges of its file."""
    span: tuple[int, int] | None = None
    unpacked: str | None = None
    """The plain copy, in the cache, that the range is of."""
    weight: int = 0
    """The bytes that it holds once decompressed, or a fair estimate."""

    @cached_property
    def stamps(self) -> list[tuple[str, int, int]]:
        return [(file.path, file.size, file.mtime_ns) for file in self.files]

    @property
    def stem(self) -> str:
        """The start of its shards' names."""
        name = os.path.basename(self.files[0].name).split(".")[0]
        return f"{re.sub(r'[^A-Za-z0-9_]+', '-', name).strip('-')[:60] or 'part'}-{self.number:05d}"

    @cached_property
    def identity(self) -> str:
        """Tells it from the data set's other parts, the same on every machine."""
        return fingerprint(self.origin.source, self.files[0].name, self.number)


class Archive(Part):
    """A big file that cannot be sought. Its parts are known once a job has unpacked it."""

    def parts(self, unpacked: str, size: int) -> list[Part]:
        spans = sources.byte_ranges(size, self.origin.reading.shard_size)
        return [Part(self.origin, self.files, n, span, unpacked, span[1] - span[0]) for n, span in enumerate(spans)]


def divide(origin: FileSet) -> Iterator[Part]:
    files, reading = origin.files, origin.reading
    weights = [sources.weigh(file.path, file.size, reading) for file in files]
    for run in bundles([os.fsencode(file.name) for file in files], weights, reading.shard_size):
        first, weight = files[run.start], sum(weights[run.start : run.stop])
        if weights[run.start] <= reading.shard_size:
            yield Part(origin, files[run.start : run.stop], weight=weight)
        elif (spans := sources.cut(first.path, reading)) is None:
            yield Archive(origin, [first], weight=weight)
        else:
            yield from (Part(origin, [first], n, span, weight=weight // len(spans)) for n, span in enumerate(spans))
