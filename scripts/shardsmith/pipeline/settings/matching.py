"""The settings of `dedup` and `decontaminate`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from shardsmith.pipeline.settings import dialects
from shardsmith.pipeline.settings.fields import (
    Documents,
    Encoding,
    Expression,
    Location,
    Section,
    Separator,
    Text,
    from_text,
    listed,
    not_boolean,
    shown,
)


def _threshold(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError(f"{str(given).lower()} will not do. Give a similarity from 0.5 to 1, or write `dedup: near`")
    return given


class Near(Section):
    """Drops near-copies as well as exact ones."""

    near: Annotated[float, BeforeValidator(_threshold)] = Field(
        0.8, ge=0.5, le=1, description="The Jaccard similarity of word 5-grams from which a document is a near-copy."
    )


class EvaluationSet(Section):
    """A test set. `text`, `documents`, `separator` and `encoding` come from the top level if they are left out."""

    path: Location = Field(description="A file, folder or glob, as in `input`.")
    name: Text | None = Field(None, description="The name that its hits are counted under. Default: as for a source.")
    text: Text | None = Field(None, description='The field with an item, or a pattern such as "{question} {answer}".')
    documents: Documents | None = None
    separator: Separator = None
    encoding: Encoding = None
    json_field: dialects.JsonField = None
    json_orient: dialects.JsonOrient = None
    csv_escape: dialects.CsvEscape = None
    csv_columns: dialects.CsvColumns = None
    where: Expression = None
    ngram: Annotated[int, BeforeValidator(not_boolean)] = Field(
        13, ge=2, le=200, description="How many words in a row a document must share with an item."
    )


def _dedup(given: Any) -> Any:
    if given == "near":
        return {}
    if isinstance(given, Mapping | Near) or given in (True, False):
        return given
    if isinstance(given, str) and given.lower() in ("true", "false", "yes", "no", "on", "off", *"tfyn01"):
        return given
    raise ValueError(f"{shown(given)} will not do. It should be true, false, near or a threshold, as in {{near: 0.8}}")


def _evaluation_sets(given: Any) -> Any:
    if (given := from_text(given)) is None or given is False:
        return []
    return [own if isinstance(own, Mapping | EvaluationSet) else {"path": own} for own in listed(given)]


Dedup = Annotated[
    Annotated[bool, Tag("")] | Annotated[Near, Tag(" ")],
    Discriminator(lambda given: " " if isinstance(given, Mapping | Near) else ""),
    BeforeValidator(_dedup, json_schema_input_type=bool | Literal["near"] | Near),
]
EvaluationSets = Annotated[
    list[EvaluationSet],
    BeforeValidator(_evaluation_sets, json_schema_input_type=Text | EvaluationSet | list[Text | EvaluationSet] | None),
]
