"""The settings of `dedup`."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_serializer

from shardsmith.engine.settings import (
    Expression,
    Location,
    Section,
    Text,
    Texts,
    shown,
)
from shardsmith.steps.examples.settings import ChatKey, Completion, Prompt
from shardsmith.steps.read.side_input import SideInput, side_inputs

USUAL_THRESHOLD = 0.8


class SeenSet(SideInput):
    """Documents that count as seen. Reading keys that are left out come from the top level, except `kind`."""

    path: Location = Field(description="A data set, or a file, folder or glob as in `input`.")
    name: Text | None = Field(None, description="What the report calls it. Default: as for a source.")
    by: Text | None = Field(None, description="Its field for `by`, if that has another name.")
    text: Texts | None = None  # type: ignore[assignment]
    chat: ChatKey = False
    prompt: Prompt = None
    completion: Completion = None
    where: Expression = Field(None, description="Only these of its records count. Never taken from the top level.")

    @model_serializer(mode="wrap")
    def _only_given_keys(self, serialize: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """A key that is null overrules the top level, so one that was left out must stay out."""
        return {key: value for key, value in serialize(self).items() if key in self.model_fields_set}


def _threshold(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError(
            f"{str(given).lower()} will not do. Give a similarity from 0.5 to 1, such as {USUAL_THRESHOLD}, "
            "or write `dedup: near`"
        )
    return given


def _seen_sets(given: Any) -> Any:
    return None if given is None else side_inputs(given)


class DedupSettings(Section):
    """What counts as a copy, and of what."""

    near: Annotated[Annotated[float, Field(ge=0.5, le=1)] | None, BeforeValidator(_threshold)] = Field(
        None, description="Also drop near-copies, from this Jaccard similarity of word 5-grams. Usually 0.8."
    )
    by: Text | None = Field(None, description="The field or column to compare instead of the text.")
    against: Annotated[
        list[SeenSet], BeforeValidator(_seen_sets, json_schema_input_type=Text | SeenSet | list[Text | SeenSet])
    ] = Field([], description="Data sets or inputs whose documents count as seen. They are not written.")

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialize: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """An empty mapping would be read back as `near`."""
        return {key: value for key, value in serialize(self).items() if value or key == "near"}


def _dedup(given: Any) -> Any:
    if given in ("near", {}):
        return {"near": USUAL_THRESHOLD}
    if isinstance(given, Mapping | DedupSettings) or given in (True, False):
        return given
    if isinstance(given, str) and given.lower() in ("true", "false", "yes", "no", "on", "off", *"tfyn01"):
        return given
    raise ValueError(
        f"{shown(given)} will not do. It should be true, false, near or a threshold, as in {{near: 0.8}}. "
        "That mapping may also have `by` and `against`"
    )


Dedup = Annotated[
    Annotated[bool, Tag("")] | Annotated[DedupSettings, Tag(" ")],
    Discriminator(lambda given: " " if isinstance(given, Mapping | DedupSettings) else ""),
    BeforeValidator(_dedup, json_schema_input_type=bool | Literal["near"] | DedupSettings),
]
