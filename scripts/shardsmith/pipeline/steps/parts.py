"""Reads a part of the input, and gives the account of it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from shardsmith import sources
from shardsmith.core.errors import InputError
from shardsmith.core.files import stamp_of
from shardsmith.pipeline.plan.jobs import Spec
from shardsmith.pipeline.steps.context import Context
from shardsmith.sources.base import Stamp, pinned
from shardsmith.sources.stores import changed
from shardsmith.storage.receipts import Counts

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.sources.origins import Origins


def require_unchanged(files: Iterable[Stamp]) -> None:
    """A job's id stands for the files as they were when the run was planned. Each request checks a remote one."""
    for path, *stamp in files:
        try:
            if isinstance(stamp[1], str) or stamp_of(path) == stamp:
                continue
        except FileNotFoundError:
            pass
        raise changed(path)


class PartReader:
    def __init__(self, job: Context, part: Spec, schema: pa.Schema | None = None) -> None:
        self._job, self._part, self._schema = job, part, schema
        self._files = job.load(part["files"]) if isinstance(part["files"], str) else part["files"]
        self._tally = sources.Tally()

    def _spans(self) -> list[sources.Span]:
        if not (span := self._part["span"]):
            return [sources.Span(pinned(file)) for file in self._files]
        path = pinned(self._files[0])
        if unpacked := self._part["unpacked"]:
            return [sources.Span(str(self._job.path(unpacked)), span[0], span[1], path)]
        return [sources.Span(path, *span)]

    def blocks(self) -> Iterator[pa.RecordBatch]:
        self._tally = sources.Tally()
        read = [] if self._part["unpacked"] else self._files
        try:
            yield from sources.read(self._spans(), sources.Reading(**self._part["reading"]), self._tally, self._schema)
        except (InputError, OSError):
            require_unchanged(read)
            raise
        require_unchanged(read)

    def report(self) -> dict[str, Any]:
        """For when all blocks have been read."""
        tally, span = self._tally, self._part["span"]
        dropped = {reason: count for reason, count in tally.dropped.items() if count}
        other = {"repaired": tally.repaired} if tally.repaired else {}
        counts = Counts(read=tally.read, documents=tally.read - sum(dropped.values()), dropped=dropped, other=other)
        rejected = {"list": self._save_rejected(), "lines": tally.lines, "continues": bool(span and span[0])}
        return {"counts": counts, "rejected": rejected}

    def origins(self) -> Origins:
        """Where each row of the blocks came from. For when all have been read."""
        return self._tally.origins()

    def _save_rejected(self) -> str | None:
        if not self._tally.rejected:
            return None
        return self._job.keep("rejected", json.dumps(self._tally.rejected).encode(), self._part)
