"""Plans the search for copies. Of two copies, the held-out one stays, and otherwise the earlier."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from shardsmith.core.errors import FieldError, ShardsmithError
from shardsmith.engine.content import Content
from shardsmith.engine.corpus_step import held_out_first
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner, Step, Wait, described
from shardsmith.engine.tasks import result_file
from shardsmith.steps import register, words
from shardsmith.steps.dedup import exact_jobs, settings
from shardsmith.steps.dedup.report import SeenParts
from shardsmith.steps.dedup.settings import DedupSettings
from shardsmith.steps.dedup.survivors import with_survivors_alone

if TYPE_CHECKING:
    from shardsmith.steps.dedup.against import Group
    from shardsmith.steps.dedup.near_jobs import Compared


@register("dedup")
class Dedup(Step):
    """Drops copies. A held-out copy stays, or else the first. `dedup: near` is short for `{near: 0.8}`."""

    def __init__(self, given: DedupSettings) -> None:
        self._threshold, self._by, self._against = given.near, given.by, given.against
        self.compares_records = not given.by
        self.waits = Wait.NOT if given.by else Wait.FOR_LENGTH_LIMIT  # Tokenizing removes the fields.
        self.is_light = not (given.near or given.by)
        self._contents: dict[str, Content] = {}
        self._narrowing: dict[str, Sequence[Stage]] = {}
        """By source, the stages that leave only the compared columns."""
        self._groups: list[Group] = []

    @classmethod
    def parse(cls, given: Any) -> Step:
        if not (checked := TypeAdapter(settings.Dedup).validate_python(True if given is None else given)):
            raise ValueError("false will not do in a list of steps. Leave the step out")
        return cls(DedupSettings(near=None, by=None, against=[]) if checked is True else checked)

    @property
    def fields(self) -> Sequence[str]:
        return [self._by] if self._by else []

    @property
    def reasons(self) -> Sequence[str]:
        return list(map(self._reason, ["seen", "duplicate", "near_seen", "near_duplicate"]))

    @property
    def input_paths(self) -> Sequence[str]:
        return [seen.path for seen in self._against]

    def _reason(self, kind: str) -> str:
        return kind + "_" + re.sub(r"\W", "_", self._by) if self._by else kind

    def describe(self) -> str:
        against = " and ".join(seen.path for seen in self._against)
        return described("dedup", near=self._threshold, by=self._by, against=against or None)

    def identity(self) -> Any:
        sets = (records for group in self._groups for records in group.sets)
        return [[records.files.stamps, records.reading, records.read_schema, records.stages] for records in sets]

    def check(self, sources: Sequence[Records]) -> None:
        super().check(sources)
        if self._against:
            from shardsmith.steps.dedup.against import groups_of

            self._groups = groups_of(self._against, self._by, sources)

    def stages(self, records: Records) -> Sequence[Stage]:
        self._contents[records.name] = records.content
        self._narrowing[records.name] = () if self._by else records.content.only_compared(records)
        if not self._threshold:
            return ()
        words.require_compiled("dedup: near")
        if self._by:
            from shardsmith.core.types import is_text
            from shardsmith.engine.fields import type_of

            if not is_text(type := type_of(records.schema, self._by)):
                raise FieldError(f"`near` compares words, and `{self._by}` is {type}. Leave `near` out")
            return ()
        records.content.require_words(records, "dedup: near")
        if (data := records.files.data_set) and data.splits_with_further_examples:
            raise ShardsmithError(
                f"`dedup: near` would take for copies the examples of the source {records.name}, where a "
                "conversation has several. Set it where that data set is made, and leave it out here."
            )
        return ()

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        order = held_out_first(parts)
        ordered = with_survivors_alone(planner.jobs, [parts[number] for number in order], bool(self._threshold))
        texts = list(map(self._compared, ordered))
        ordered = self._without_exact_copies(ordered, texts, planner)
        if self._threshold:
            ordered = self._without_near_copies(ordered, texts, self._threshold, planner)
        return [part for _, part in sorted(zip(order, ordered, strict=True), key=lambda pair: pair[0])]

    def _compared(self, part: Part) -> Part:
        if not self._by:
            return part.with_texts().then(*self._narrowing[str(part.source)])
        from shardsmith.steps.dedup.field_values import FieldValues

        return part.then(FieldValues(self._by))

    def _without_exact_copies(self, parts: list[Part], texts: list[Part], planner: Planner) -> list[Part]:
        jobs, listed, receipts = planner.jobs, list[Any](), list[str]()
        for group in self._groups:
            seen = [part for part, _ in group.parts(jobs)]
            compared = list(map(group.prepared, texts))
            parts = exact_jobs.without_seen(jobs, parts, compared, seen, self._reason("seen"))
            for part, (stem, receipt) in zip(seen, exact_jobs.hashed(jobs, seen), strict=True):
                listed.append([exact_jobs.part_id(part), part.source, result_file(stem)])
                receipts.append(receipt)
        if listed:
            listing, reasons = jobs.listing(listed, receipts), list(map(self._reason, ["seen", "near_seen"]))
            planner.contribute(SeenParts(listing, [seen.path for seen in self._against], reasons), [listing])
        passes = exact_jobs.copies(jobs, texts, reason=self._reason("duplicate"))
        return [part.with_pending(*added) for part, added in zip(parts, passes, strict=True)]

    def _without_near_copies(
        self, parts: list[Part], texts: list[Part], threshold: float, planner: Planner
    ) -> list[Part]:
        """The sets that are compared with the texts as they are share one search with the run's own copies."""
        from shardsmith.steps.dedup.near_jobs import Compared, Reasons, without_near_copies

        jobs, shared = planner.jobs, list[Compared]()
        reasons = Reasons(self._reason("near_seen"), self._reason("near_duplicate"))
        compared = [self._words(part, self._contents[str(part.source)]) for part in texts]
        for group in self._groups:
            seen = [self._words(part, records.content) for part, records in group.parts(jobs)]
            if group.for_sources:
                changed = [Compared(group.prepared(part), None) for part, _ in compared]
                parts = without_near_copies(jobs, parts, changed, seen, threshold, reasons._replace(copy=None))
            else:
                shared = seen
        return without_near_copies(jobs, parts, compared, shared, threshold, reasons)

    def _words(self, part: Part, content: Content) -> Compared:
        from shardsmith.steps.dedup.near_jobs import Compared

        if self._by:
            return Compared(part, None)
        return Compared(part.then(*content.without_setting()), content.compared_field)
