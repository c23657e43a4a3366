"""Checks the classifier or the liked documents before any job, and plans the classifier's jobs and the scoring."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from shardsmith.core.errors import FieldError, ShardsmithError
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import DocumentStep, Planner, Step, described
from shardsmith.sources.listing.splits import is_for_training
from shardsmith.steps import register
from shardsmith.steps.classifiers import require_compiled
from shardsmith.steps.classifiers.models import NamedModel, classified
from shardsmith.steps.score import SCORING
from shardsmith.steps.score.settings import ScoreSettings

if TYPE_CHECKING:
    import pyarrow as pa


@register("score")
class Score(DocumentStep):
    """Adds a column with a classifier's probability for each document. It drops nothing."""

    rule = SCORING
    reasons = ()

    def __init__(self, given: ScoreSettings) -> None:
        self._given, self._like = given, [liked.path for liked in given.like]
        self._model: NamedModel | None = None
        self._liked: list[Records] = []

    @classmethod
    def parse(cls, given: Any) -> Step:
        return cls(ScoreSettings.model_validate(given if isinstance(given, Mapping) else {"model": given}))

    @property
    def gives(self) -> Mapping[str, pa.DataType]:
        import pyarrow as pa

        return {self._given.column: pa.float32()}

    @property
    def input_paths(self) -> Sequence[str]:
        return [self._given.model] if self._given.model else self._like

    def describe(self) -> str:
        given = self._given
        like = " and ".join(self._like) or None
        return described(self.name, model=given.model, label=given.label, like=like, **{"as": given.column})

    def identity(self) -> Any:
        return [self._model, [[one.files.stamps, one.reading, one.read_schema, one.stages] for one in self._liked]]

    def check(self, sources: Sequence[Records]) -> None:
        if self._given.model:
            self._model = NamedModel.find(self._given.model, self.name, [self._given.label or ""])
        else:
            require_compiled(self.name)
            from shardsmith.steps.score.liked_sets import liked_records

            found = sorted({file_set.split for records in sources for file_set in records.sets})
            if not any(map(is_for_training, found)):
                raise ShardsmithError(
                    f"`score: like` learns from the split `train`, and the input has only {', '.join(found)}. "
                    "Give a source `split: train`."
                )
            self._liked = list(liked_records(self._given.like, sources[0].run))
        super().check(sources)

    def stages(self, records: Records) -> Sequence[Stage]:
        from shardsmith.core.types import is_text
        from shardsmith.steps.score.stage import AddScore

        column, schema = self._given.column, records.schema
        if column in schema.names and is_text(schema.field(column).type):
            raise FieldError(f"the score would replace the text in `{column}`. Name another column in `as`")
        if column in schema.names and "column" not in self._given.model_fields_set:
            raise FieldError(
                f"the records have a field `{column}` already. Name another column in `as`, or write `as: {column}` "
                "to replace it"
            )
        return [AddScore(column, self._given.label or "like", self._given.model or "the trained classifier")]

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        from shardsmith.steps.score.stage import AddScore

        folder = self._model.prepared(planner.jobs) if self._model else self._trained(parts, planner)
        return classified(folder, AddScore, SCORING, parts, planner)

    def _trained(self, parts: list[Part], planner: Planner) -> str:
        """Held-out splits are scored, but not learnt from."""
        from shardsmith.steps.dedup.against import parts_of
        from shardsmith.steps.score.like import trained
        from shardsmith.steps.score.publishing import TrainedClassifier

        liked = [part for records in self._liked for part in parts_of(planner.jobs, records)]
        corpus = [part for part in parts if is_for_training(part.split)]
        folder = trained(planner.jobs, liked, corpus, self._given.sample)
        planner.contribute(TrainedClassifier(self._given.column, self._like, folder), [folder])
        return folder
