"""The settings of `decontaminate`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from shardsmith.engine.settings import (
    Location,
    Text,
    from_text,
    not_boolean,
)
from shardsmith.steps.read.side_input import SideInput, side_inputs


class EvaluationSet(SideInput):
    """A test set. `text`, `documents`, `separator` and `encoding` come from the top level if they are left out."""

    path: Location = Field(description="A file, folder or glob, as in `input`.")
    name: Text | None = Field(None, description="The name that its hits are counted under. Default: as for a source.")
    text: Text | None = Field(None, description='The field with an item, or a pattern such as "{question} {answer}".')
    ngram: Annotated[int, BeforeValidator(not_boolean)] = Field(
        13, ge=2, le=200, description="How many words in a row a document must share with an item."
    )


def _evaluation_sets(given: Any) -> Any:
    if (given := from_text(given)) is None or given is False:
        return []
    return side_inputs(given)


EvaluationSets = Annotated[
    list[EvaluationSet],
    BeforeValidator(_evaluation_sets, json_schema_input_type=Text | EvaluationSet | list[Text | EvaluationSet] | None),
]
