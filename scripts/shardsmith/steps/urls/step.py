"""`urls`: one job turns the lists into sorted hashes, and the jobs that read records map those. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from shardsmith.core.errors import FieldError
from shardsmith.core.files import stamp_of
from shardsmith.core.wording import counted
from shardsmith.engine.compiled import require_compiled
from shardsmith.engine.specs import Work
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Contribution, Planner, Step
from shardsmith.sources.base import Stamp
from shardsmith.steps import register
from shardsmith.steps.urls import BLOCKLIST
from shardsmith.steps.urls.files import files_of

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext
    from shardsmith.engine.parts import Part
    from shardsmith.engine.records import Records
    from shardsmith.report.report import Report

_MISSING = "missing_urls"


@register("urls")
class Urls(Step):
    """Drops the records whose URL is on a list.

    `block` is the path of a list, or several. `field` is the field with the URL, by default `url`.
    """

    def __init__(self, paths: Sequence[str], field: str) -> None:
        self._paths, self._field = paths, field
        self._files: list[Stamp] = []

    @classmethod
    def parse(cls, given: Any) -> Step:
        from shardsmith.engine.settings import listed, require_known_keys

        settings = given if isinstance(given, Mapping) else {"block": given}
        require_known_keys(settings, ["block", "field"])
        paths, field = listed(settings.get("block")), settings.get("field", "url")
        if not (paths and all(path and isinstance(path, str) for path in paths)):
            raise ValueError("it needs the paths of its lists, as in {urls: {block: [domains.txt]}}")
        if not isinstance(field, str):
            raise ValueError("`field` names the field that has the URL, as in {field: metadata.url}")
        return cls(paths, field)

    @property
    def fields(self) -> Sequence[str]:
        return [self._field]

    @property
    def input_paths(self) -> Sequence[str]:
        return self._paths

    def describe(self) -> str:
        return f"urls: block {', '.join(self._paths)}"

    def identity(self) -> Any:
        return self._files

    def check(self, sources: Sequence[Records]) -> None:
        require_compiled(f"{__package__}._urls", self.name)
        files = [file for path in self._paths for file in files_of(path)]
        self._files = [(file, size, time) for file in files for size, time in [stamp_of(file)]]
        super().check(sources)

    def stages(self, records: Records) -> Sequence[Stage]:
        import pyarrow as pa

        from shardsmith.core import types
        from shardsmith.engine import fields

        type = fields.type_of(records.schema, self._field)
        if not (types.is_text(type) or pa.types.is_null(type)):
            raise FieldError(f"the field `{self._field}` is not text. Name the one that has the URL in `field`")
        return [DropListed(self._field)]

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        weight = sum(size for _, size, _ in self._files)
        hashes = planner.jobs.add(BLOCKLIST, HashLists(self._files), weight=weight).file()
        planner.contribute(MissingUrls())
        return [part.then(DropListed(self._field, hashes), inputs=[hashes]) for part in parts]


@dataclass(frozen=True)
class HashLists(Work):
    files: list[Stamp]

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.urls.lists import sorted_hashes

        hashes = sorted_hashes([(path, size, time) for path, size, time in self.files], job.say)
        with job.draft(job.file()) as draft:
            hashes.tofile(draft)


@dataclass(frozen=True)
class DropListed(Stage):
    field: str
    hashes: str | None = None
    """The file of the lists' sorted hashes. None while the run is planned, when all records pass."""

    only_drops = True

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        if self.hashes is None:
            yield from blocks
            return
        import numpy as np

        from shardsmith.core import arrays
        from shardsmith.core.blocks import where
        from shardsmith.engine import fields
        from shardsmith.steps.urls import _urls

        file = context.cache / self.hashes
        hashes = np.memmap(file, np.uint64, "r") if file.stat().st_size else np.zeros(0, np.uint64)
        for block in blocks:
            urls, listed = fields.take(block, self.field), np.zeros(len(block), np.bool_)
            is_present = arrays.valid(urls)
            if is_present.any():
                offsets = arrays.offsets(urls)
                _urls.look_up(arrays.content(urls), offsets, hashes, listed.view(np.uint8))
                is_present = is_present & (np.diff(offsets) > 0)
                listed &= is_present
            if missing := len(block) - int(is_present.sum()):
                context.metrics.counts.other[_MISSING] += missing
            context.count_dropped(block, listed, "urls", partial(_start_of, urls))
            yield where(block, ~listed)


def _start_of(urls: pa.Array, row: int) -> str:
    return str(urls[row].as_py()[:200])


@dataclass(frozen=True)
class MissingUrls(Contribution):
    def report(self, report: Report, job: JobContext) -> None:
        if missing := report.summary.total_of("other", _MISSING):
            report.warn(f"`urls` kept {counted(missing, 'record')} without a URL.")
