"""The settings of `score`."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from shardsmith.engine.settings import (
    Location,
    Section,
    Text,
    not_boolean,
    shown,
)
from shardsmith.steps.read.side_input import SideInput, side_inputs


class LikedSet(SideInput):
    """Documents of the wanted kind. Reading keys that are left out come from the top level, except `kind`."""


def _column(name: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w{0,59}", name):
        raise ValueError(f"{shown(name)} will not do. Name the column with letters, digits and _, such as quality")
    return name


class ScoreSettings(Section):
    model: Location | None = None
    """A fastText model: a path, or `OWNER/REPOSITORY/FILE` on the hub."""
    label: Text | None = None
    """The model's label whose probability is the score."""
    like: Annotated[list[LikedSet], BeforeValidator(side_inputs)] = Field([])
    """Instead of a model, good documents to train a classifier on."""
    sample: Annotated[int, BeforeValidator(not_boolean)] = Field(10_000, ge=100, le=1_000_000)
    """The most documents of each side that `like` takes."""
    column: Annotated[Text, AfterValidator(_column)] = Field("score", alias="as")
    """The name of the new column."""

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
