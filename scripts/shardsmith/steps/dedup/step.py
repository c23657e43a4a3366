"""Of two copies, the held-out one stays, and otherwise the earlier."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.content import Content
from shardsmith.engine.corpus_step import held_out_first
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner, Step, Wait, described
from shardsmith.steps import register, words
from shardsmith.steps.dedup import exact_jobs, settings
from shardsmith.steps.dedup.settings import Near
from shardsmith.steps.dedup.survivors import with_survivors_alone


@register("dedup")
class Dedup(Step):
    compares_records = True
    waits = Wait.FOR_LENGTH_LIMIT
    reasons = "duplicate", "near_duplicate"

    def __init__(self, given: bool | Near) -> None:
        self._threshold = given.near if isinstance(given, Near) else None
        self.is_light = self._threshold is None
        self._contents: dict[str, Content] = {}

    @classmethod
    def parse(cls, given: Any) -> Step:
        if not (checked := TypeAdapter(settings.Dedup).validate_python(True if given is None else given)):
            raise ValueError("false will not do in a list of steps. Leave the step out")
        return cls(checked)

    def describe(self) -> str:
        return described("dedup", near=self._threshold)

    def stages(self, records: Records) -> Sequence[Stage]:
        self._contents[records.name] = records.content
        if self._threshold:
            records.content.require_words(records, "dedup: near")
            words.require_compiled("dedup: near")
            if (data := records.files.data_set) and data.splits_with_further_examples:
                raise ShardsmithError(
                    f"`dedup: near` would take for copies the examples of the source {records.name}, where a "
                    "conversation has several. Set it where that data set is made, and leave it out here."
                )
        return ()

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        order = held_out_first(parts)
        ordered = with_survivors_alone(planner.jobs, [parts[number] for number in order], bool(self._threshold))
        texts = [part.with_texts() for part in ordered]
        passes = exact_jobs.copies(planner.jobs, texts)
        ordered = [part.with_pending(*own) for part, own in zip(ordered, passes, strict=True)]
        if self._threshold:
            from shardsmith.steps.dedup.near_jobs import without_near_copies

            contents = [self._contents[str(part.source)] for part in texts]
            compared = [
                (part.then(*own.without_setting()), own.compared_field)
                for part, own in zip(texts, contents, strict=True)
            ]
            ordered = without_near_copies(planner.jobs, ordered, compared, self._threshold)
        return [part for _, part in sorted(zip(order, ordered, strict=True), key=lambda pair: pair[0])]
