"""The jobs that read a large archive through, because its parts are cut by its size. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from shardsmith import sources
from shardsmith.engine.specs import READING_VERSION, Work
from shardsmith.sources.base import Reading, Stamp, pinned
from shardsmith.sources.streams.stores import require_unchanged

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext


@dataclass(frozen=True)
class Scan(Work):
    """Writes nothing but the size. Later jobs read the archive as a stream."""

    VERSION: ClassVar[int] = READING_VERSION

    file: Stamp
    reading: Reading

    def run(self, job: JobContext) -> None:
        found = sources.measure(pinned(self.file), self.reading)
        require_unchanged([self.file])
        job.save(job.file(), found if isinstance(found, int) else {"size": found[-1][1], "ranges": found})


@dataclass(frozen=True)
class Unpack(Scan):
    """Writes a plain copy, in which the parts can be sought."""

    def run(self, job: JobContext) -> None:
        with job.draft(job.file()) as draft:
            ranges = sources.unpack(pinned(self.file), draft, self.reading)
            require_unchanged([self.file])
            # The size is not one of the rule's outputs, so it outlasts the copy.
            size = draft.stat().st_size
            job.save(job.file("size"), size if ranges is None else {"size": size, "ranges": ranges})
