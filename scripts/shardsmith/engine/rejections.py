"""What becomes of a record that a stage finds to be bad. As with the readers, `on_error` decides."""

import json

import numpy as np

from shardsmith.core.errors import InputError
from shardsmith.engine.context import Context
from shardsmith.sources.faults import RecordError
from shardsmith.sources.origins import Origins


class Rejections:
    def __init__(self, context: Context, skips: bool) -> None:
        self._context, self._skips = context, skips
        self._problems: list[tuple[int, str]] = []

    def add(self, origin: int, error: RecordError) -> None:
        """The caller leaves the record out. Outside a task, where no part is read, it is left for a job to report."""
        if self._context.metrics.part and not self._skips:
            file, place = self._context.locate(origin)
            raise InputError(file, error.problem, f"{error.cure}, or set `on_error: skip`", place) from None
        self._context.metrics.counts.dropped["invalid"] += 1
        self._context.drops.add("invalid", np.array([origin], np.uint32))
        self._problems.append((origin, error.problem))

    def save(self) -> None:
        """Adds the records to the part's list of rejected ones. All blocks must have been read."""
        part, cache = self._context.metrics.part, self._context.cache
        if not (part and self._problems):
            return
        rejected = json.loads((cache / part.rejected_file).read_bytes()) if part.rejected_file else []
        origins, problems = zip(*self._problems, strict=True)
        files, lines = [self._context.locate(origins[0])[0]] * len(origins), [0] * len(origins)
        if part.origins_file:
            table = Origins.from_bytes((cache / part.origins_file).read_bytes())
            numbers, lines = (found.tolist() for found in table.locate(np.array(origins)))
            files = [table.files[number] for number in numbers]
        rejected.extend(map(list, zip(files, lines, problems, strict=True)))
        part.rejected_file = self._context.save("rejected", json.dumps(sorted(rejected)).encode())
