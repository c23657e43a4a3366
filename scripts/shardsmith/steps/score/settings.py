"""The settings of `score`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from shardsmith.engine.settings import (
    Documents,
    Encoding,
    Expression,
    Location,
    Section,
    Separator,
    Text,
    listed,
    not_boolean,
    shown,
)
from shardsmith.steps.read import dialects


class LikedSet(Section):
    """Documents of the wanted kind. The keys for reading them come from the top level if they are left out."""

    path: Location
    text: Text | None = None
    documents: Documents | None = None
    separator: Separator = None
    encoding: Encoding = None
    json_field: dialects.JsonField = None
    json_orient: dialects.JsonOrient = None
    csv_escape: dialects.CsvEscape = None
    csv_columns: dialects.CsvColumns = None
    where: Expression = None


def _liked_sets(given: Any) -> Any:
    return [item if isinstance(item, Mapping) else {"path": item} for item in listed(given)]


def _column(name: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w{0,59}", name):
        raise ValueError(f"{shown(name)} will not do. Name the column with letters, digits and _, such as quality")
    return name


class ScoreSettings(Section):
    model: Location | None = None
    label: Text | None = None
    like: Annotated[list[LikedSet], BeforeValidator(_liked_sets)] = Field([])
    sample: Annotated[int, BeforeValidator(not_boolean)] = Field(10_000, ge=100, le=1_000_000)
    """The most documents of each side that `like` takes."""
    column: Annotated[Text, AfterValidator(_column)] = Field("score", alias="as")

    @model_validator(mode="after")
    def _one_classifier(self) -> Self:
        if bool(self.model) == bool(self.like):
            raise ValueError(
                "it needs either `model` or `like`, as in {model: quality.bin, label: hq} or {like: good/}"
            )
        if self.like and self.label:
            raise ValueError("`label` is for a `model`. With `like`, leave it out")
        if self.model and "sample" in self.model_fields_set:
            raise ValueError("`sample` is for `like`. With a `model`, leave it out")
        return self
