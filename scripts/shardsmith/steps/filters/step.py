"""Every filter is a step, and filters that follow each other share one pass."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner, Step, described
from shardsmith.steps import register
from shardsmith.steps.classifiers.models import NamedModel, classified
from shardsmith.steps.filters import FILTERING, fineweb2
from shardsmith.steps.filters.notes import FilterNotes
from shardsmith.steps.filters.settings import Filter, filters_of

_BY_LINES = "c4", "fineweb_quality", "fineweb2"
_OWN_STAGE = "language", "fineweb2"
"""`fineweb2` splits words by the rules of its language, so it cannot share them with its neighbours."""


class Filters(Step):
    rule = FILTERING
    reads_text = True

    def __init__(self, filters: Sequence[Filter]) -> None:
        self._filters = filters
        self.edits_text = any(filter.name == "c4" for filter in filters)
        self.name = "c4" if self.edits_text else "filters"
        self._language = next((filter.language for filter in filters if filter.language), None)
        self._model: NamedModel | None = None

    @classmethod
    def parse(cls, given: Any) -> Step:
        return Filters(filters_of({cls.name: given}))

    @property
    def reasons(self) -> Sequence[str]:
        return [filter.name for filter in self._filters]

    @property
    def input_paths(self) -> Sequence[str]:
        languages = (filter.fineweb2.language for filter in self._filters if filter.fineweb2)
        model = self._language and self._language.model
        return [*filter(fineweb2.is_file, languages), *([model] if model else [])]

    def names_in_card(self) -> Sequence[str]:
        return self.reasons

    def describe(self) -> str:
        return "; ".join(described(filter.name, **filter.given_settings) for filter in self._filters)

    def joined(self, later: Step) -> Step | None:
        names = {filter.name for filter in self._filters}
        if isinstance(later, Filters) and names.isdisjoint(filter.name for filter in later._filters):
            return Filters([*self._filters, *later._filters])
        return None

    def identity(self) -> Any:
        return self._model

    def check(self, sources: Sequence[Records]) -> None:
        if self._language and self._language.model:
            self._model = NamedModel.find(self._language.model, "language", self._language.keep)
        super().check(sources)

    def stages(self, records: Records) -> Sequence[Stage]:
        """Where a record has several texts, each must pass."""
        import pyarrow as pa

        from shardsmith.engine.probing import output_schema
        from shardsmith.steps.filters.heuristics import Heuristics

        for filter in self._filters:
            if filter.name in _BY_LINES:
                records.content.require_lines(filter.name)
        stages: list[Stage] = []
        for alone, group in groupby(self._filters, lambda filter: filter.name in _OWN_STAGE and filter.name):
            is_language = alone == "language"
            settings = {filter.name: filter.settings for filter in group}
            for column in records.text_columns:
                stages.append(
                    _language(column, **settings["language"]) if is_language else Heuristics(column, settings)
                )
        output_schema(stages, pa.schema([]))
        return stages

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        planner.contribute(FilterNotes())
        if self._model:
            from shardsmith.steps.filters.language_model import LanguageByModel

            return classified(self._model.prepared(planner.jobs), LanguageByModel, FILTERING, parts, planner)
        return super().plan(parts, planner)


def _language(column: str, keep: list[str], min_score: float | None, model: str | None) -> Stage:
    if model:
        from shardsmith.steps.filters.language_model import LanguageByModel

        return LanguageByModel(column, keep, min_score, model)
    from shardsmith.steps.filters.language import Language

    return Language(column, keep, min_score)


for _name in Filter.model_fields:
    register(_name)(type(_name, (Filters,), {"__module__": __name__}))
